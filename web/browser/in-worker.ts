import type { Engine, EngineOptions } from '../engine/engine.js';
import { inspectLocally } from '../engine/inspect.js';
import { loadLocalEngine } from '../engine/load.js';
import { type Platform, warnOfLostThread } from '../engine/platform.js';
import { httpSource } from '../sources/http.js';
import type { SourceSpec } from '../sources/spec.js';
import type { Inspection, SourceOptions } from '../types.js';
import { compile } from './compile.js';
import { storage } from './storage.js';
import { describeWorkerError, startPoolWorker } from './workers.js';

export const platform: Platform = {
  compile,
  openLocation: (url) => httpSource(new URL(url)),
  storage,
  startThread(start) {
    const worker = startPoolWorker();
    worker.onerror = (event) => {
      event.preventDefault();
      warnOfLostThread(describeWorkerError(event));
    };
    worker.postMessage(start);
  },
  // A timer would be held back by at least 4 ms, and by much more in a hidden tab.
  yieldToEventLoop: () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        resolve();
      };
      port2.postMessage(undefined);
    }),
};

/** Loads a model on the calling thread, which must be a worker's. */
export function loadInWorker(spec: SourceSpec, options: EngineOptions): Promise<Engine> {
  return loadLocalEngine(spec, options, platform);
}

export function inspectInWorker(spec: SourceSpec, options: SourceOptions): Promise<Inspection> {
  return inspectLocally(spec, options, platform);
}
