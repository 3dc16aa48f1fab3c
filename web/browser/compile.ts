export async function compile(wasm: URL): Promise<WebAssembly.Module> {
  const response = await fetch(wasm);
  const type = response.headers.get('content-type');
  if (!response.ok) {
    throw new Error(`the server answered ${response.status}`);
  }
  if (type?.startsWith('text/html')) {
    throw new Error(
      'the server answered with an HTML page. Under Vite 7 or older, add "milrun" to optimizeDeps.exclude',
    );
  }
  return type === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}
