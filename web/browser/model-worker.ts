// Holds one model for a page, so that loading and running never block the page's thread.
import type { Engine } from '../engine/engine.js';
import { inspectLocally } from '../engine/inspect.js';
import { loadLocalEngine } from '../engine/load.js';
import type { Platform } from '../engine/platform.js';
import { messageOf, MilrunError } from '../errors.js';
import type { Progress } from '../types.js';
import { platform as workerPlatform } from './in-worker.js';
import { buffersIn, type Call, type Compiled, type FromWorker, type ToWorker } from './messages.js';

let engine: Engine;
let receiveModule: (compiled: Compiled) => void;
const unanswered = new Map<number, AbortController>();

function send(message: FromWorker): void {
  self.postMessage(message, { transfer: buffersIn(message) });
}

const platform: Platform = {
  ...workerPlatform,
  async compile({ href }) {
    const compiled = await new Promise<Compiled>((resolve) => {
      receiveModule = resolve;
      send({ compile: href });
    });
    if ('failure' in compiled) {
      throw new MilrunError('source', compiled.failure);
    }
    return compiled.module;
  },
};

function onProgress(progress: Progress): void {
  send({ progress });
}

async function perform(call: Call, signal: AbortSignal): Promise<unknown> {
  switch (call.method) {
    case 'load':
      engine = await loadLocalEngine(
        call.spec,
        { threads: call.threads, backend: call.backend, signal, onProgress },
        platform,
      );
      return engine.info;
    case 'inspect':
      return inspectLocally(call.spec, { signal, onProgress }, platform);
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
  if (!('ticket' in data)) {
    receiveModule(data);
  } else if ('abort' in data) {
    unanswered.get(data.ticket)?.abort();
  } else {
    void answer(data.ticket, data.call);
  }
};
