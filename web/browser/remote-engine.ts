// A page's side of model-worker.ts.
import { copyRequest, type Engine, type EngineInfo, type EngineOptions } from '../engine/engine.js';
import { disposedError, invalidInput, MilrunError } from '../errors.js';
import { buffersIn, type Call, type FromWorker, type ToWorker } from './messages.js';
import { describeWorkerError, startModelWorker } from './workers.js';

type Reply = Exclude<FromWorker, { progress: unknown }>;

class Connection {
  readonly #worker = startModelWorker();
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #lastTicket = 0;
  #closedBy: MilrunError | undefined;

  constructor(onProgress: EngineOptions['onProgress']) {
    this.#worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if ('progress' in data) {
        onProgress?.(data.progress);
      } else {
        this.#waiting.get(data.ticket)?.(data);
      }
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.close(new MilrunError('internal', `the model's worker failed: ${describeWorkerError(event)}`));
    };
  }

  get isClosed(): boolean {
    return this.#closedBy !== undefined;
  }

  async ask<Result>(call: Call, signal?: AbortSignal): Promise<Result> {
    if (this.#closedBy) {
      throw this.#closedBy;
    }
    const ticket = ++this.#lastTicket;
    const abort = (): void => {
      this.#send({ ticket, abort: true });
    };
    signal?.addEventListener('abort', abort);
    const reply = await new Promise<Reply>((resolve) => {
      this.#waiting.set(ticket, resolve);
      this.#send({ ticket, call });
    });
    signal?.removeEventListener('abort', abort);
    this.#waiting.delete(ticket);
    if ('result' in reply) {
      return reply.result as Result;
    }
    throw 'error' in reply ? new MilrunError(reply.error.code, reply.error.message) : signal?.reason;
  }

  close(reason = disposedError('model')): void {
    this.#closedBy ??= reason;
    this.#worker.terminate();
    for (const [ticket, resolve] of this.#waiting) {
      resolve({ ticket, error: reason });
    }
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message, buffersIn(message));
  }
}

export async function loadRemoteEngine(url: string, options: EngineOptions): Promise<Engine> {
  const { threads, backend, signal, onProgress } = options;
  if (options.gpu) {
    throw invalidInput("a page's model runs in a worker, on that worker's navigator.gpu, so it takes no gpu option");
  }
  const connection = new Connection(onProgress);
  let info: EngineInfo;
  try {
    info = await connection.ask({ method: 'load', url, threads, backend }, signal);
  } catch (error) {
    connection.close();
    throw error;
  }
  return {
    info,
    run: (request, runSignal) => connection.ask({ method: 'run', request: copyRequest(request) }, runSignal),
    createState: () => connection.ask({ method: 'createState' }),
    resetState: (id) => connection.ask({ method: 'resetState', id }),
    readTensor: (id) => connection.ask({ method: 'readTensor', id }),
    async release(id) {
      // Closing the connection frees everything too, so that is no failure.
      await connection.ask({ method: 'release', id }).catch((error: unknown) => {
        if (!connection.isClosed) {
          throw error;
        }
      });
    },
    async dispose() {
      if (!connection.isClosed) {
        // Terminating the worker alone would leave its pool threads asleep for a while.
        await connection.ask({ method: 'dispose' });
        connection.close();
      }
    },
  };
}
