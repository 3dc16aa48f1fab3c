import type { Engine, EngineOptions } from '../engine/engine.js';
import { loadLocalEngine } from '../engine/load.js';
import { type Platform, warnOfLostThread } from '../engine/platform.js';
import { httpSource } from '../sources/http.js';
import { describeWorkerError, startPoolWorker } from './workers.js';

const platform: Platform = {
  async compile(wasm) {
    const response = await fetch(wasm);
    if (!response.ok) {
      throw new Error(`the server answered ${response.status}`);
    }
    return response.headers.get('content-type') === 'application/wasm'
      ? WebAssembly.compileStreaming(response)
      : WebAssembly.compile(await response.arrayBuffer());
  },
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
export function loadInWorker(url: string, options: EngineOptions): Promise<Engine> {
  return loadLocalEngine(httpSource(new URL(url)), options, platform);
}
