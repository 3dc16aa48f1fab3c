// The part of loadModel that is the same on every platform.
import type { Engine, EngineOptions } from '../engine/engine.js';
import { invalidInput, MilrunError } from '../errors.js';
import type { LoadOptions, Model, WebGpu } from '../types.js';
import { LoadedModel } from './model.js';
import { describeValue, typeName } from './names.js';

const MAX_THREADS = 64;
const MAX_DEFAULT_THREADS = 16;

export async function createModel(
  source: unknown,
  options: LoadOptions | undefined,
  cores: number,
  loadEngine: (location: string, options: EngineOptions) => Promise<Engine>,
): Promise<Model> {
  const { threads = Math.min(cores, MAX_DEFAULT_THREADS), signal, onProgress } = options ?? {};
  const backend: string = options?.backend ?? 'cpu';
  if (source === '' || (typeof source !== 'string' && typeName(source) !== 'URL')) {
    throw invalidInput(`the source must be a path or URL, but is ${describeValue(source)}`);
  }
  if (!Number.isInteger(threads) || threads < 1 || threads > MAX_THREADS) {
    throw invalidInput(`threads must be an integer from 1 to ${MAX_THREADS}, but is ${describeValue(threads)}`);
  }
  if (backend !== 'cpu' && backend !== 'webgpu') {
    throw new MilrunError('unsupported', `there is no backend ${describeValue(backend)}, only "cpu" and "webgpu"`);
  }
  const gpu = options?.gpu;
  if (gpu !== undefined && typeof (gpu as Partial<WebGpu> | null)?.requestAdapter !== 'function') {
    throw invalidInput(`gpu must be a WebGPU implementation, like navigator.gpu, but is ${describeValue(gpu)}`);
  }
  signal?.throwIfAborted();
  const engine = await loadEngine(String(source), { threads, backend, gpu, signal, onProgress });
  try {
    signal?.throwIfAborted();
    return new LoadedModel(engine, options?.function);
  } catch (error) {
    await engine.dispose();
    throw error;
  }
}

export function parseUrl(text: string, protocols: readonly string[], base?: string): URL {
  let url: URL;
  try {
    url = new URL(text, base);
  } catch {
    throw invalidInput(`${describeValue(text)} is not a valid URL`);
  }
  if (!protocols.includes(url.protocol)) {
    throw new MilrunError('unsupported', `cannot load from a ${url.protocol} URL, only from ${protocols.join(' ')}`);
  }
  return url;
}
