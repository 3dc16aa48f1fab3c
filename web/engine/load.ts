import { messageOf, MilrunError } from '../errors.js';
import type { GpuDevice } from '../gpu/device.js';
import { readCompiledFolders } from '../sources/compiled.js';
import { type Container, openContainer } from '../sources/container.js';
import type { Source } from '../sources/files.js';
import { Core, CoreError } from './core.js';
import type { Engine, EngineOptions } from './engine.js';
import { LocalEngine } from './local-engine.js';
import type { Platform } from './platform.js';
import { Threads } from './threads.js';
import { instantiate } from './wasm.js';
import { readWeights } from './weights.js';

/** A model with this many bytes of weights will want threads, so they start while the weights are read. */
const LARGE_WEIGHTS = 2 ** 20;

/** Loads a model into a wasm instance of its own, on the calling thread. */
export async function loadLocalEngine(source: Source, options: EngineOptions, platform: Platform): Promise<Engine> {
  const [container, wasm] = await Promise.all([openContainer(source, options.signal), instantiate(platform)]);
  const core = new Core(wasm, wasm.shared ? options.threads : 1);
  const threads = new Threads(core, platform);
  let gpu: GpuDevice | undefined;
  try {
    gpu = options.backend === 'webgpu' ? await openGpu(options, core) : undefined;
    options.signal?.throwIfAborted();
    await readProgram(core, container, options.signal);
    const total = core.call.weightBytes();
    if (total > LARGE_WEIGHTS) {
      threads.start();
    }
    await readWeights(core, container.files, options);
    options.onProgress?.({ phase: 'prepare', loaded: total, total });
    options.signal?.throwIfAborted();
    core.call.prepare(gpu);
    const backend = options.backend ?? 'cpu';
    const info = { ...core.call.description(), backend, threads: core.threads, simd: wasm.simd };
    return new LocalEngine(info, { core, threads, gpu }, platform);
  } catch (error) {
    threads.stop();
    gpu?.close();
    throw error instanceof CoreError ? new MilrunError(error.code, `${source.name}: ${error.message}`) : error;
  }
}

async function openGpu({ gpu }: EngineOptions, core: Core): Promise<GpuDevice> {
  const { GpuDevice } = await import('../gpu/device.js').catch((cause: unknown) => {
    throw new MilrunError('source', `cannot load milrun's own WebGPU code: ${messageOf(cause)}`, { cause });
  });
  const platformGpu = (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu;
  return GpuDevice.open((gpu as GPU | undefined) ?? platformGpu, core.wasm.memory);
}

async function readProgram(core: Core, container: Container, signal: AbortSignal | undefined): Promise<void> {
  if (container.format === 'protobuf') {
    core.stage(container.bytes);
    core.call.readProtobuf(container.path);
    return;
  }
  await readCompiledFolders(container, signal, ({ path, text, coremldata }) => {
    core.stage(text, coremldata);
    return core.call.addFolder(path, text.length);
  });
  core.call.readFolders();
}
