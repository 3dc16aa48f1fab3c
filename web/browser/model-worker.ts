// Holds one model for a page, so that loading and running never block the page's thread.
import type { Engine } from '../engine/engine.js';
import { messageOf, MilrunError } from '../errors.js';
import { loadInWorker } from './in-worker.js';
import { buffersIn, type Call, type FromWorker, type ToWorker } from './messages.js';

let engine: Engine;
const unanswered = new Map<number, AbortController>();

function send(message: FromWorker): void {
  self.postMessage(message, { transfer: buffersIn(message) });
}

async function perform(call: Call, signal: AbortSignal): Promise<unknown> {
  switch (call.method) {
    case 'load':
      engine = await loadInWorker(call.url, {
        threads: call.threads,
        backend: call.backend,
        signal,
        onProgress: (progress) => {
          send({ progress });
        },
      });
      return engine.info;
    case 'run':
      return engine.run(call.request, signal);
    case 'createState':
    case 'dispose':
      return engine[call.method]();
    default:
      return engine[call.method](call.id);
  }
}

async function answer(ticket: number, call: Call): Promise<void> {
  const controller = new AbortController();
  unanswered.set(ticket, controller);
  try {
    send({ ticket, result: await perform(call, controller.signal) });
  } catch (error) {
    const code = error instanceof MilrunError ? error.code : 'internal';
    send(
      controller.signal.aborted ? { ticket, aborted: true } : { ticket, error: { code, message: messageOf(error) } },
    );
  } finally {
    unanswered.delete(ticket);
  }
}

self.onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if ('abort' in data) {
    unanswered.get(data.ticket)?.abort();
  } else {
    void answer(data.ticket, data.call);
  }
};
