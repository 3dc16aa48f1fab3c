import { MilrunError, ownCodeFailure } from '../errors.js';
import type { GpuDevice } from '../gpu/device.js';
import { readCompiledFolders } from '../sources/compiled.js';
import type { Container } from '../sources/container.js';
import { type OpenedSource, withSource } from '../sources/open.js';
import type { SourceSpec } from '../sources/spec.js';
import type { Progress, SourceOptions } from '../types.js';
import { Core, CoreError } from './core.js';
import type { Engine, EngineOptions } from './engine.js';
import { LocalEngine } from './local-engine.js';
import type { Platform } from './platform.js';
import { Threads } from './threads.js';
import { instantiate, type Wasm } from './wasm.js';
import { readWeights } from './weights.js';

/** A model with this many bytes of weights will want threads, so they start while the weights are read. */
const LARGE_WEIGHTS = 2 ** 20;
const MEMORY_BYTES = 2 ** 32;

/** Opens the source while a wasm instance is made for it. `use` reports its progress through its last argument. */
export async function withModelFiles<Result>(
  spec: SourceSpec,
  { signal, onProgress }: SourceOptions,
  platform: Platform,
  use: (source: OpenedSource, wasm: Wasm, report: (progress: Progress) => void) => Promise<Result>,
): Promise<Result> {
  const instance = instantiate(platform);
  // It may fail before it is awaited.
  instance.catch(() => undefined);
  // A load has one total. Once a zip has been downloaded, that was it.
  let zipBytes: number | undefined;
  const onZipDownload = (loaded: number, total: number): void => {
    zipBytes = total;
    onProgress?.({ phase: 'read', loaded, total });
  };
  const report = (progress: Progress): void => {
    if (zipBytes === undefined) {
      onProgress?.(progress);
    } else if (progress.phase === 'prepare') {
      onProgress?.({ phase: 'prepare', loaded: zipBytes, total: zipBytes });
    }
  };
  return withSource(spec, platform, { signal, onZipDownload }, async (source) => {
    try {
      return await use(source, await instance, report);
    } catch (error) {
      throw error instanceof CoreError ? new MilrunError(error.code, `${source.name}: ${error.message}`) : error;
    }
  });
}

/** Loads a model into a wasm instance of its own, on the calling thread. */
export function loadLocalEngine(spec: SourceSpec, options: EngineOptions, platform: Platform): Promise<Engine> {
  const { signal } = options;
  return withModelFiles(spec, options, platform, async ({ container, remember }, wasm, onProgress) => {
    const core = new Core(wasm, wasm.shared ? options.threads : 1);
    const threads = new Threads(core, platform);
    let gpu: GpuDevice | undefined;
    try {
      gpu = options.backend === 'webgpu' ? await openGpu(options, core) : undefined;
      signal?.throwIfAborted();
      await readProgram(core, container, signal);
      core.call.beginWeights();
      const total = core.call.weightBytes();
      if (total >= MEMORY_BYTES) {
        throw new CoreError('out-of-memory', `its weights need ${total} bytes, but a model has at most 4 GiB`);
      }
      if (total > LARGE_WEIGHTS) {
        threads.start();
      }
      await readWeights(core, container.files, { signal, onProgress });
      onProgress({ phase: 'prepare', loaded: total, total });
      signal?.throwIfAborted();
      core.call.prepare(gpu);
      await remember?.();
      const backend = options.backend ?? 'cpu';
      const info = { ...core.call.description(), backend, threads: core.threads, simd: wasm.simd };
      return new LocalEngine(info, { core, threads, gpu }, platform);
    } catch (error) {
      threads.stop();
      gpu?.close();
      throw error;
    }
  });
}

async function openGpu({ gpu }: EngineOptions, core: Core): Promise<GpuDevice> {
  const { GpuDevice } = await import('../gpu/device.js').catch(ownCodeFailure('WebGPU'));
  const platformGpu = (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu;
  return GpuDevice.open((gpu as GPU | undefined) ?? platformGpu, core.wasm.memory);
}

export async function readProgram(core: Core, container: Container, signal: AbortSignal | undefined): Promise<void> {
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
