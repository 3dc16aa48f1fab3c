// What a page and a model's worker say to each other.
import type { RunRequest } from '../engine/engine.js';
import type { ErrorCode } from '../errors.js';
import type { SourceSpec } from '../sources/spec.js';
import type { Backend, Progress } from '../types.js';

export type Call =
  | { method: 'load'; spec: SourceSpec; threads: number; backend?: Backend }
  | { method: 'inspect'; spec: SourceSpec }
  | { method: 'run'; request: RunRequest }
  | { method: 'resetState' | 'readTensor' | 'release'; id: number }
  | { method: 'createState' | 'dispose' };

/** Every call gets one reply under its ticket, even if it is aborted. */
export type ToWorker = { ticket: number; call: Call } | { ticket: number; abort: true } | Compiled;

/** The page compiles for all its workers, so that it downloads the wasm file once. */
export type Compiled = { module: WebAssembly.Module } | { failure: string };

export type FromWorker =
  | { ticket: number; result: unknown }
  | { ticket: number; error: { code: ErrorCode; message: string } }
  | { ticket: number; aborted: true }
  | { progress: Progress }
  | { compile: string };

/** The buffers of the typed arrays anywhere in `value`, to move instead of copying. */
export function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) {
    return [value.buffer as ArrayBuffer];
  }
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(buffersIn) : [];
}
