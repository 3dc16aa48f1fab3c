import { disposedError } from '../errors.js';
import type { GpuDevice } from '../gpu/device.js';
import type { Tensor } from '../types.js';
import type { Core } from './core.js';
import { copyRequest } from './engine.js';
import type { Engine, EngineInfo, EngineInput, EngineOutput, RunReply, RunRequest, WantedOutput } from './engine.js';
import type { Platform } from './platform.js';
import { Queue } from './queue.js';
import type { Threads } from './threads.js';
import { encourageCollection } from './wasm.js';

/** Arithmetic operations between two looks at the clock: about a millisecond's worth. */
const SLICE_WORK = 2e7;
/** How long runs may keep the event loop waiting. */
const YIELD_AFTER_MS = 20;
const RGBA_BYTES = 4;

interface Parts {
  core: Core;
  threads: Threads;
  gpu: GpuDevice | undefined;
}

/** Runs a model on the calling thread. */
export class LocalEngine implements Engine {
  #parts: Parts | undefined;
  readonly #queue = new Queue();
  #lastId = 0;
  /** Adds up across runs, because awaiting one short run after another never reaches the event loop either. */
  #busyMs = 0;

  constructor(
    readonly info: EngineInfo,
    parts: Parts,
    private readonly platform: Platform,
  ) {
    this.#parts = parts;
  }

  run(request: RunRequest, signal?: AbortSignal): Promise<RunReply> {
    const owned = this.#queue.busy ? copyRequest(request) : request;
    return this.#queue.run(() => this.#execute(owned, signal), signal);
  }

  createState(): Promise<number> {
    return this.#queue.run(() => {
      this.#live.core.call.createState(++this.#lastId);
      return this.#lastId;
    });
  }

  resetState(id: number): Promise<void> {
    return this.#queue.run(() => {
      this.#live.core.call.resetState(id);
    });
  }

  readTensor(id: number): Promise<Tensor> {
    return this.#queue.run(() => {
      const { core } = this.#live;
      return core.copyTensor(core.call.kept(id));
    });
  }

  release(id: number): Promise<void> {
    return this.#queue.run(() => {
      this.#parts?.core.call.release(id);
    });
  }

  async dispose(): Promise<void> {
    const bytes = this.#parts?.core.wasm.memory.buffer.byteLength ?? 0;
    this.#parts?.threads.stop();
    this.#parts?.gpu?.close();
    this.#parts = undefined;
    await this.#queue.run(() => {
      encourageCollection(bytes);
    });
  }

  get #live(): Parts {
    if (!this.#parts) {
      throw disposedError('model');
    }
    return this.#parts;
  }

  async #execute(request: RunRequest, signal: AbortSignal | undefined): Promise<RunReply> {
    const { core, gpu } = this.#live;
    const { call } = core;
    try {
      let sliceStart = performance.now();
      call.beginRequest(request.function, request.state, request.profile);
      for (const input of request.inputs) {
        writeInput(core, input);
      }
      for (const { index } of request.outputs) {
        call.wantOutput(index);
      }
      for (let done = call.start(SLICE_WORK); ; done = call.resume(SLICE_WORK)) {
        this.#live.threads.startIfWanted();
        const now = performance.now();
        this.#busyMs += now - sliceStart;
        sliceStart = now;
        if (gpu?.isBusy) {
          await gpu.finished().catch((error: unknown) => {
            throw this.#parts ? error : disposedError('model');
          });
          this.#busyMs = 0;
          sliceStart = performance.now();
        } else if (this.#busyMs > YIELD_AFTER_MS) {
          await this.platform.yieldToEventLoop();
          this.#busyMs = 0;
          sliceStart = performance.now();
        }
        if (done) {
          break;
        }
        signal?.throwIfAborted();
        if (!this.#parts) {
          throw disposedError('model');
        }
      }
      const outputs = request.outputs.map((wanted) => this.#takeOutput(core, wanted));
      return { outputs, profile: request.profile ? call.profile() : [] };
    } finally {
      call.endRequest();
    }
  }

  #takeOutput(core: Core, { index, form }: WantedOutput): EngineOutput {
    const address = core.call.output(index);
    if (form === 'handle') {
      core.call.keepOutput(index, ++this.#lastId);
      return { handle: this.#lastId, shape: core.exposedShape(), dtype: core.exposedType() };
    }
    const tensor = core.copyTensor(address);
    if (form === 'tensor') {
      return tensor;
    }
    const [, , height = 0, width = 0] = tensor.shape;
    const pixels = core.bytes(core.call.outputPixels(index), height * width * RGBA_BYTES);
    return { ...tensor, rgba: new Uint8ClampedArray(pixels) };
  }
}

function writeInput(core: Core, input: EngineInput): void {
  if ('handle' in input) {
    core.call.useKeptInput(input.index, input.handle);
    return;
  }
  const elements = core.allocateInput(input.index, input.shape);
  if (input.pixelBytes === undefined) {
    elements.set(input.data);
  } else {
    core.stage(input.data);
    core.call.fillImage(input.index, input.pixelBytes);
  }
}
