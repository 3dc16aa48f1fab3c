import { loadModel, MilrunError } from 'milrun';
import { scratchFolder } from '../support/models.js';

export const { root, write } = scratchFolder();

const loaded = [];
afterEach(() => Promise.all(loaded.splice(0).map((model) => model.dispose())));

/** Loads a source, or an object of files, until the test ends. */
export async function load(source, options) {
  const model = await loadModel(typeof source === 'string' || source instanceof URL ? source : write(source), options);
  loaded.push(model);
  return model;
}

export async function expectError(promise, code, message) {
  const error = await promise.then(
    () => 'no error',
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(MilrunError);
  expect({ code: error.code, message: error.message }).toEqual({ code, message: expect.stringMatching(message) });
}

export const values = (output) => [...output.data];
