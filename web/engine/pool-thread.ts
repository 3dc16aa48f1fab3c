export interface PoolThreadStart {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  stackTop: number;
  pool: number;
  thread: number;
}

interface PoolExports {
  _emscripten_stack_restore(top: number): void;
  serve_pool(pool: number, thread: number): void;
}

/**
 * Lends the calling thread to a model's pool until the model is disposed. Tasks only compute, so this instance of the
 * module needs a stack and the shared memory, but none of Emscripten's runtime.
 */
export function servePool({ module, memory, stackTop, pool, thread }: PoolThreadStart): void {
  const imports: WebAssembly.Imports = {};
  for (const { module: namespace, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = (): never => {
      throw new Error(`a pool thread called ${name}`);
    };
    (imports[namespace] ??= {})[name] = kind === 'memory' ? memory : refuse;
  }
  const exports = new WebAssembly.Instance(module, imports).exports as unknown as PoolExports;
  exports._emscripten_stack_restore(stackTop);
  exports.serve_pool(pool, thread);
}
