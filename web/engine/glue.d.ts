/** Emscripten's output, which the build puts in place of this name. */
declare module 'milrun-glue' {
  export default function createGlue(options: {
    wasmMemory: WebAssembly.Memory;
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void): void;
  }): Promise<unknown>;
}
