// Each engine's load, giving a run that takes plain arrays in and gives a plain array out.
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * @typedef {{ data: Float32Array, shape: number[] }} Input
 * @typedef {(x: Input) => Promise<ArrayLike<number>>} Run
 * @typedef {(folder: string, threads: number) => Promise<Run>} Load
 */

/**
 * The peers are installed only when a benchmark runs, so they go untyped.
 * @param {string} name
 * @returns {Promise<any>}
 */
const importPeer = (name) => import(name);

/** LiteRT.js expects a worker's globals, and its glue as a script. */
function imitateWorker() {
  Object.assign(globalThis, {
    self: globalThis,
    importScripts(/** @type {string} */ script) {
      const stem = script.replace(/\.js$/, '');
      copyFileSync(script, `${stem}.cjs`);
      const ModuleFactory = createRequire(import.meta.url)(`${stem}.cjs`);
      Object.assign(globalThis, { ModuleFactory, Module: { locateFile: () => `${stem}.wasm` } });
    },
  });
}

/**
 * Importing is a step of its own, so that it is not counted as loading.
 * @type {Record<string, () => Promise<Load>>}
 */
export const ENGINES = {
  async milrun() {
    const { loadModel } = await importPeer(new URL('../dist/node.js', import.meta.url).href);
    return async (folder, threads) => {
      const model = await loadModel(join(folder, 'model.mlpackage'), { threads });
      return async (x) => (await model.run({ x })).y.data;
    };
  },

  async 'LiteRT.js'() {
    imitateWorker();
    const { loadLiteRt, loadAndCompile, Tensor } = await importPeer('@litertjs/core');
    return async (folder, threads) => {
      const wasm = fileURLToPath(new URL('node_modules/@litertjs/core/wasm/', import.meta.url));
      await loadLiteRt(wasm, { threads: threads > 1 });
      const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
      const model = await loadAndCompile(readFileSync(join(folder, 'twin.tflite')), options);
      return async ({ data, shape }) => {
        const x = new Tensor(data, shape);
        const [y] = await model.run([x]);
        const values = y.toTypedArray();
        x.delete();
        y.delete();
        return values;
      };
    };
  },

  async 'onnxruntime-web'() {
    const { env, InferenceSession, Tensor } = await importPeer('onnxruntime-web');
    return async (folder, threads) => {
      env.wasm.numThreads = threads;
      const weights = join(folder, 'twin.data');
      const externalData = existsSync(weights) ? [{ path: 'twin.data', data: readFileSync(weights) }] : [];
      const options = { externalData, logSeverityLevel: 3 };
      const session = await InferenceSession.create(readFileSync(join(folder, 'twin.onnx')), options);
      return async ({ data, shape }) => (await session.run({ x: new Tensor(data, shape) })).y.data;
    };
  },
};
