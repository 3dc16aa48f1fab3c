/// <reference lib="esnext.disposable" preserve="true" />

/** A path (in Node) or URL of a .mlmodelc, a .mlpackage or a bare .mlmodel. */
export type ModelSource = string | URL;

export type Backend = 'cpu' | 'webgpu';

/** A `GPU` object, spelled out so that these types need no DOM library. */
export interface WebGpu {
  requestAdapter(): Promise<unknown>;
}

export interface LoadOptions {
  /** From 1 to 64, the caller's included. By default one per core, up to 16. */
  threads?: number;
  /** The function that `run` uses unless it is told another. By default the model's own choice. */
  function?: string;
  /** By default 'cpu'. With 'webgpu', the CPU still runs the steps that the GPU cannot. */
  backend?: Backend;
  /** A WebGPU implementation, to use in place of `navigator.gpu`. Node needs one; a page cannot take one. */
  gpu?: WebGpu;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  /** First the weights are read; then they are prepared for running, with `loaded` equal to `total`. */
  phase: 'read' | 'prepare';
  /** Bytes of weights, across all files. */
  loaded: number;
  total: number;
}

/** An input, output or state, as the model declares it. */
export interface Feature {
  readonly name: string;
  readonly description: string;
  readonly kind: 'array' | 'image' | 'number' | 'label' | 'probabilities';
  /** Such as "float16" or "int32". */
  readonly dtype: string;
  /** An input's default shape. A size is -1 where only a run can tell. */
  readonly shape: readonly number[];
  /** One per axis if the shape is ranged. Inclusive; `max` may be Infinity. */
  readonly ranges?: readonly { readonly min: number; readonly max: number }[];
  /** The allowed shapes, if they are listed. Inputs with such lists take the shapes at the same position. */
  readonly shapes?: readonly (readonly number[])[];
  readonly optional: boolean;
  /** Fills an optional input that is left out. */
  readonly defaultValue?: number;
  /** Of an image. */
  readonly color?: 'gray' | 'gray-float16' | 'rgb' | 'bgr';
}

export type Label = string | number;

export interface Signature {
  readonly inputs: readonly Feature[];
  readonly outputs: readonly Feature[];
  readonly states: readonly Feature[];
  /** A classifier's or detector's classes. */
  readonly labels: readonly Label[];
}

export interface ModelFunction extends Signature {
  readonly name: string;
}

export interface Metadata {
  readonly description: string;
  readonly version: string;
  readonly author: string;
  readonly license: string;
  readonly userDefined: Readonly<Record<string, string>>;
}

export type IntegerArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

export interface InputTensor {
  /** Row-major. */
  readonly data: Float32Array | Float64Array | IntegerArray | readonly number[];
  /** By default the input's default shape. */
  readonly shape?: readonly number[];
}

/** ImageData, or the like. Four bytes a pixel are RGBA; one or three are in the model's own colour layout. */
export interface Pixels {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
}

/** An ImageBitmap, spelled out so that these types need no DOM library. */
export interface Bitmap {
  readonly width: number;
  readonly height: number;
  close(): void;
}

export type Input = InputTensor | TensorHandle | Pixels | Bitmap | number;
export type Inputs = Readonly<Record<string, Input | undefined>>;

/** Row-major, and the caller's to keep. */
export type Tensor =
  { data: Float32Array; shape: number[]; dtype: 'float32' } | { data: Int32Array; shape: number[]; dtype: 'int32' };

export type Output = Tensor & {
  /** An image output as RGBA, ready for `new ImageData(data, width, height)`. */
  image?: { data: Uint8ClampedArray<ArrayBuffer>; width: number; height: number };
  /** A classifier's predicted class. `data` holds its index in `labels`. */
  label?: Label;
  /** A classifier's probabilities, in the order of `labels`. */
  probabilities?: Map<Label, number>;
};

/** An output that stayed inside its model, to be given to later runs without a copy. */
export interface TensorHandle extends AsyncDisposable {
  readonly shape: readonly number[];
  readonly dtype: Tensor['dtype'];
  read(): Promise<Tensor>;
  dispose(): Promise<void>;
}

/** One independent set of a model's state tensors, which runs update in place. */
export interface State extends AsyncDisposable {
  /** Back to zeros. A state needs this after a run on it has failed or was aborted. */
  reset(): Promise<void>;
  dispose(): Promise<void>;
}

export interface RunOptions<Kept extends string = never> {
  signal?: AbortSignal;
  state?: State;
  /** Another of the model's functions. All share the weights, and the states of the same name. */
  function?: string;
  /** Only these outputs, and those in `keep`. Work that only the others need is skipped. */
  outputs?: readonly string[];
  /** These outputs come back as handles. */
  keep?: readonly Kept[];
}

export type Outputs<Kept extends string = never> = string extends Kept
  ? Record<string, Output | TensorHandle>
  : Record<string, Output> & Record<Kept, TensorHandle>;

/** One executed step. Fused ops count under the heaviest among them. */
export interface ProfileEntry {
  op: string;
  name: string;
  kernel: string;
  backend: Backend;
  /** Of the step's output. */
  shape: number[];
  calls: number;
  milliseconds: number;
  /** Of the plain algorithm, over all calls. */
  flops: number;
}

/** The signature is that of the function chosen at load. */
export interface Model extends Signature, AsyncDisposable {
  /** The name of that function. */
  readonly function: string;
  readonly functions: readonly ModelFunction[];
  readonly metadata: Metadata;
  readonly backend: Backend;
  /** 1 where there is no shared memory, whatever was asked for. */
  readonly threads: number;
  readonly simd: 'plain' | 'relaxed';

  /** Reads the inputs before it returns, so their arrays may be reused at once. Overlapping runs queue in order. */
  run<Kept extends string = never>(inputs: Inputs, options?: RunOptions<Kept>): Promise<Outputs<Kept>>;
  /** Runs the model and times each step. */
  profile(inputs: Inputs, options?: Omit<RunOptions, 'keep'>): Promise<ProfileEntry[]>;
  createState(): Promise<State>;
  /** Frees the model with its states and handles. Runs that have not finished reject. */
  dispose(): Promise<void>;
}
