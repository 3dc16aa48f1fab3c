import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { loadLocalEngine } from '../engine/load.js';
import { type Platform, warnOfLostThread } from '../engine/platform.js';
import { messageOf } from '../errors.js';
import { createModel, parseUrl } from '../model/create.js';
import type { Source } from '../sources/files.js';
import { httpSource } from '../sources/http.js';
import type { LoadOptions, Model, ModelSource } from '../types.js';
import { diskSource } from './disk.js';

export * from '../public.js';

const platform: Platform = {
  compile: async (wasm) => WebAssembly.compile(await readFile(wasm)),
  startThread(workerData) {
    // The program's own options, such as --input-type or a loader, would break or slow the worker.
    const worker = new Worker(new URL('./node-pool-worker.js', import.meta.url), { workerData, execArgv: [] });
    worker.on('error', (error) => {
      warnOfLostThread(messageOf(error));
    });
    worker.unref();
  },
  yieldToEventLoop: () => setImmediate(),
};

async function openSource(source: string): Promise<Source> {
  if (!/^[a-z][a-z\d+.-]+:\/\//i.test(source)) {
    return diskSource(source);
  }
  const url = parseUrl(source, ['file:', 'http:', 'https:']);
  return url.protocol === 'file:' ? diskSource(fileURLToPath(url)) : httpSource(url);
}

/** Loads a Core ML model that holds an ML Program. */
export function loadModel(source: ModelSource, options?: LoadOptions): Promise<Model> {
  return createModel(source, options, availableParallelism(), async (location, engineOptions) =>
    loadLocalEngine(await openSource(location), engineOptions, platform),
  );
}
