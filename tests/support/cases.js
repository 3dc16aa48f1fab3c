// The folders that scripts/export writes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export { relativeError } from './difference.js';

/** @param {string[]} path */
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** @param {string} folder */
export function readCase(folder) {
  const { model, tolerance, inputs, outputs } = readJson(folder, 'case.json');
  /** @param {Record<string, { dtype: string, shape: number[] }>} listing */
  const readTensors = (listing) =>
    Object.fromEntries(
      Object.entries(listing).map(([name, { dtype, shape }]) => {
        const { buffer } = Uint8Array.from(readFileSync(join(folder, `${name}.bin`)));
        return [name, { shape, data: dtype === 'int32' ? new Int32Array(buffer) : new Float32Array(buffer) }];
      }),
    );
  return { model: join(folder, model), tolerance, inputs: readTensors(inputs), outputs: readTensors(outputs) };
}
