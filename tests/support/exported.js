import { execFileSync } from 'node:child_process';
import { loadModel } from 'milrun';
import { root } from '../../scripts/lib/shell.mjs';
import { readCase, relativeError } from './cases.js';

/** Runs an exported case and compares each output with the source model's. */
export async function expectCaseToMatch(folder, threads) {
  const { model: path, inputs, outputs, tolerance } = readCase(folder);
  const model = await loadModel(path, { threads });
  const actual = await model.run(inputs).finally(() => model.dispose());
  expect(Object.keys(outputs)).not.toHaveLength(0);
  for (const [name, expected] of Object.entries(outputs)) {
    expect(actual[name].shape).toEqual(expected.shape);
    expect(relativeError(actual[name].data, expected.data)).toBeLessThan(tolerance);
  }
}

/** What a script prints. */
export const runScript = (...args) => execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
