// The folders that scripts/export writes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

export function readCase(folder) {
  const { model, tolerance, inputs, outputs } = readJson(folder, 'case.json');
  const readTensors = (listing) =>
    Object.fromEntries(
      Object.entries(listing).map(([name, { dtype, shape }]) => {
        const { buffer } = Uint8Array.from(readFileSync(join(folder, `${name}.bin`)));
        return [name, { shape, data: dtype === 'int32' ? new Int32Array(buffer) : new Float32Array(buffer) }];
      }),
    );
  return { model: join(folder, model), tolerance, inputs: readTensors(inputs), outputs: readTensors(outputs) };
}

/** The largest difference, as a share of the largest expected magnitude. NaN if there is one. */
export function relativeError(actual, expected) {
  const largest = (measure) => expected.reduce((most, value, index) => Math.max(most, measure(value, index)), 0);
  return largest((value, index) => Math.abs(value - actual[index])) / largest(Math.abs);
}
