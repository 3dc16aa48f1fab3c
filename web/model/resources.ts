// The things that live inside a model until they are disposed.
import type { Engine, KeptTensor } from '../engine/engine.js';
import { disposedError, invalidInput } from '../errors.js';
import type { State, Tensor, TensorHandle } from '../types.js';

class Resource {
  readonly #engine: Engine;
  readonly #noun: string;
  #id: number | undefined;

  constructor(engine: Engine, noun: string, id: number) {
    this.#engine = engine;
    this.#noun = noun;
    this.#id = id;
  }

  /** Throws unless it is alive and belongs to that engine. */
  idIn(engine: Engine): number {
    if (engine !== this.#engine) {
      throw invalidInput(`the ${this.#noun} belongs to another model`);
    }
    if (this.#id === undefined) {
      throw disposedError(this.#noun);
    }
    return this.#id;
  }

  async dispose(): Promise<void> {
    const id = this.#id;
    this.#id = undefined;
    if (id !== undefined) {
      await this.#engine.release(id);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  protected get engine(): Engine {
    return this.#engine;
  }
}

export class ModelState extends Resource implements State {
  constructor(engine: Engine, id: number) {
    super(engine, 'state', id);
  }

  async reset(): Promise<void> {
    await this.engine.resetState(this.idIn(this.engine));
  }
}

export class KeptOutput extends Resource implements TensorHandle {
  readonly shape: readonly number[];
  readonly dtype: Tensor['dtype'];

  constructor(engine: Engine, { handle, shape, dtype }: KeptTensor) {
    super(engine, 'tensor handle', handle);
    this.shape = shape;
    this.dtype = dtype;
  }

  async read(): Promise<Tensor> {
    return this.engine.readTensor(this.idIn(this.engine));
  }
}
