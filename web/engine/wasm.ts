// Chooses among the four builds and makes an instance of one.
import createGlue from 'milrun-glue';
import { relaxedSimd, simd } from 'wasm-feature-detect';
import { messageOf, MilrunError } from '../errors.js';
import type { Model } from '../types.js';
import { compileOnce } from './modules.js';
import type { Platform } from './platform.js';

export interface Wasm {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  shared: boolean;
  simd: Model['simd'];
  glue: unknown;
}

/** In 64 KiB pages. The first two are what the module is linked for. */
const INITIAL_PAGES = 64;
const MOST_PAGES = 65536;
/** A shared memory reserves its maximum at once, and phones refuse large ones. */
const SHARED_MAXIMA = [MOST_PAGES, MOST_PAGES / 2, MOST_PAGES / 4];

let simdLevel: Promise<Model['simd']> | undefined;

/** Spelled out, because bundlers follow only literal URLs. */
function wasmUrl(level: Model['simd'], shared: boolean): URL {
  if (level === 'relaxed') {
    return shared ? new URL('./relaxed-shared.wasm', import.meta.url) : new URL('./relaxed.wasm', import.meta.url);
  }
  return shared ? new URL('./plain-shared.wasm', import.meta.url) : new URL('./plain.wasm', import.meta.url);
}

async function probeSimd(): Promise<Model['simd']> {
  if (typeof WebAssembly === 'undefined' || !(await simd())) {
    throw new MilrunError('unsupported', 'milrun needs WebAssembly with SIMD, which this platform lacks');
  }
  return (await relaxedSimd()) ? 'relaxed' : 'plain';
}

export function canShareMemory(): boolean {
  return (
    typeof SharedArrayBuffer !== 'undefined' && (typeof crossOriginIsolated === 'undefined' || crossOriginIsolated)
  );
}

function createMemory(): Pick<Wasm, 'memory' | 'shared'> {
  const attempts = (canShareMemory() ? SHARED_MAXIMA : []).map((maximum) => ({ maximum, shared: true }));
  let refusal: unknown;
  for (const { maximum, shared } of [...attempts, { maximum: MOST_PAGES, shared: false }]) {
    try {
      return { memory: new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared }), shared };
    } catch (error) {
      refusal = error;
    }
  }
  throw new MilrunError('out-of-memory', `cannot create a WebAssembly memory: ${messageOf(refusal)}`);
}

/**
 * Only the garbage collector can free a wasm memory, and V8 does not count a shared one as a reason to run it. It does
 * count this buffer, which is never touched and so takes no real memory.
 */
export function encourageCollection(droppedBytes: number): void {
  try {
    new ArrayBuffer(droppedBytes);
  } catch {
    // An engine collects before it refuses.
  }
}

export async function instantiate(platform: Platform): Promise<Wasm> {
  const level = await (simdLevel ??= probeSimd());
  const { memory, shared } = createMemory();
  const module = await compileOnce(wasmUrl(level, shared), platform.compile);
  const glue = await createGlue({
    wasmMemory: memory,
    instantiateWasm(imports, receive) {
      receive(new WebAssembly.Instance(module, imports));
    },
  });
  return { module, memory, shared, simd: level, glue };
}
