import { canShareMemory } from '../engine/wasm.js';
import { createModel, parseUrl } from '../model/create.js';
import type { LoadOptions, Model, ModelSource } from '../types.js';
import { loadInWorker } from './in-worker.js';
import { loadRemoteEngine } from './remote-engine.js';

export * from '../public.js';

/** Loads a Core ML model that holds an ML Program. A page's model lives in a worker; a worker's lives in that worker. */
export function loadModel(source: ModelSource, options?: LoadOptions): Promise<Model> {
  return createModel(source, options, navigator.hardwareConcurrency, (location, engineOptions) => {
    if ((options?.threads ?? 1) > 1 && !canShareMemory()) {
      console.warn(
        'milrun: running on one thread. For more, serve the page with the headers ' +
          '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp".',
      );
    }
    const onPage = typeof document !== 'undefined';
    const { href } = parseUrl(location, ['http:', 'https:'], onPage ? document.baseURI : self.location.href);
    return (onPage ? loadRemoteEngine : loadInWorker)(href, engineOptions);
  });
}
