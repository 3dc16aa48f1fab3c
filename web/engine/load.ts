import { MilrunError } from '../errors.js';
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
  try {
    options.signal?.throwIfAborted();
    await readProgram(core, container, options.signal);
    const total = core.call.weightBytes();
    if (total > LARGE_WEIGHTS) {
      threads.start();
    }
    await readWeights(core, container.files, options);
    options.onProgress?.({ phase: 'prepare', loaded: total, total });
    options.signal?.throwIfAborted();
    core.call.prepare();
    const info = { ...core.call.description(), threads: core.threads, simd: wasm.simd };
    return new LocalEngine(info, { core, threads }, platform);
  } catch (error) {
    threads.stop();
    throw error instanceof CoreError ? new MilrunError(error.code, `${source.name}: ${error.message}`) : error;
  }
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
