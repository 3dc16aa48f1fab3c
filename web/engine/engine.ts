// The boundary between the public Model and the wasm instance, which may live in a worker. Everything that crosses it
// can be cloned by postMessage, and has already been checked.
import type { LoadOptions, Metadata, Model, ModelFunction, ProfileEntry, Progress, Tensor } from '../types.js';

export interface EngineOptions extends Pick<LoadOptions, 'backend' | 'gpu'> {
  threads: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface Description {
  functions: ModelFunction[];
  defaultFunction: number;
  metadata: Metadata;
}

export type EngineInfo = Description & Pick<Model, 'backend' | 'threads' | 'simd'>;

export type NumberArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array;

/** `pixelBytes` is set when `data` holds interleaved pixels. */
export type EngineInput =
  | { index: number; data: NumberArray; shape: readonly number[]; pixelBytes?: number }
  | { index: number; handle: number };

export interface WantedOutput {
  index: number;
  form: 'tensor' | 'image' | 'handle';
}

export interface RunRequest {
  function: number;
  inputs: EngineInput[];
  outputs: readonly WantedOutput[];
  /** 0 for none. */
  state: number;
  profile: boolean;
}

export interface KeptTensor extends Pick<Tensor, 'shape' | 'dtype'> {
  handle: number;
}

export type EngineOutput = (Tensor & { rgba?: Uint8ClampedArray<ArrayBuffer> }) | KeptTensor;

export interface RunReply {
  /** In the order of the request's. */
  outputs: EngineOutput[];
  profile: ProfileEntry[];
}

/** Calls take effect in the order they are made. States and kept tensors are known by positive ids. */
export interface Engine {
  readonly info: EngineInfo;
  /** Is done with the request's arrays when it returns. */
  run(request: RunRequest, signal?: AbortSignal): Promise<RunReply>;
  createState(): Promise<number>;
  resetState(id: number): Promise<void>;
  readTensor(id: number): Promise<Tensor>;
  release(id: number): Promise<void>;
  /** Does not wait its turn: calls that have not finished reject. */
  dispose(): Promise<void>;
}

/** The same request, with arrays of its own. */
export function copyRequest(request: RunRequest): RunRequest {
  const copy = (input: EngineInput): EngineInput => {
    if ('handle' in input) {
      return input;
    }
    // Not slice(), which on a Node Buffer makes a view.
    const data = input.data instanceof Uint8Array ? new Uint8Array(input.data) : input.data.slice();
    return { ...input, data, shape: [...input.shape] };
  };
  return { ...request, inputs: request.inputs.map(copy) };
}
