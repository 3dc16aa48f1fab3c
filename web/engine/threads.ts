import type { Core } from './core.js';
import type { Platform } from './platform.js';

/** Starts a model's pool threads at most once. Nothing waits for them: each joins the work when it is ready. */
export class Threads {
  #started: boolean;

  constructor(
    private readonly core: Core,
    private readonly platform: Platform,
  ) {
    this.#started = core.threads === 1;
  }

  start(): void {
    if (this.#started) {
      return;
    }
    this.#started = true;
    const { call, wasm, threads } = this.core;
    for (let thread = 1; thread < threads; thread++) {
      const { module, memory } = wasm;
      this.platform.startThread({ module, memory, stackTop: call.allocateStack(), pool: call.pool(), thread });
    }
  }

  /** A thread costs milliseconds and megabytes, which a tiny model would never earn back. */
  startIfWanted(): void {
    if (!this.#started && this.core.call.wantsThreads()) {
      this.start();
    }
  }

  stop(): void {
    this.core.call.stopThreads();
  }
}
