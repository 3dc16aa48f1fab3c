/** Runs jobs one at a time, in order. A job that finds the queue idle starts before run() returns. */
export class Queue {
  readonly #waiting = new Set<() => void>();
  #busy = false;

  get busy(): boolean {
    return this.#busy;
  }

  /** `signal` withdraws a job that has not started. */
  async run<T>(job: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.#busy && !(await this.#waitForTurn(signal))) {
      signal?.throwIfAborted();
    }
    this.#busy = true;
    try {
      return await job();
    } finally {
      const [next] = this.#waiting;
      this.#busy = next !== undefined;
      next?.();
    }
  }

  /** False if the signal came first. */
  #waitForTurn(signal: AbortSignal | undefined): Promise<boolean> {
    return new Promise((resolve) => {
      const leave = (hasTurn: boolean): void => {
        this.#waiting.delete(takeTurn);
        signal?.removeEventListener('abort', withdraw);
        resolve(hasTurn);
      };
      const takeTurn = leave.bind(undefined, true);
      const withdraw = leave.bind(undefined, false);
      this.#waiting.add(takeTurn);
      signal?.addEventListener('abort', withdraw);
    });
  }
}
