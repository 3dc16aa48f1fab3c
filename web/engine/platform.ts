import type { SourcePlatform } from '../sources/open.js';
import type { PoolThreadStart } from './pool-thread.js';

/** What differs between Node and a browser's worker. */
export interface Platform extends SourcePlatform {
  compile: (wasm: URL) => Promise<WebAssembly.Module>;
  /** Starts a worker that calls servePool and then ends. It must not keep the program alive. */
  startThread(start: PoolThreadStart): void;
  /** Lets timers and messages in. */
  yieldToEventLoop(): Promise<void>;
}

export function warnOfLostThread(reason: string): void {
  console.warn(`milrun: a thread failed, so the model runs on fewer: ${reason}`);
}
