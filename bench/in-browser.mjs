// A page's side of browsers.mjs.

/**
 * @param {'inputs' | 'outputs'} side
 * @returns {Promise<Record<string, { shape: number[], data: Float32Array | Int32Array }>>}
 */
export async function fetchTensors(side) {
  const index = await (await fetch('/case/case.json')).json();
  const entries = Object.entries(index[side]).map(async ([name, { dtype, shape }]) => {
    const bytes = await (await fetch(`/case/${name}.bin`)).arrayBuffer();
    return [name, { shape, data: dtype === 'int32' ? new Int32Array(bytes) : new Float32Array(bytes) }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {() => Promise<object>} measure */
export async function report(measure) {
  const result = await measure().catch((error) => ({ error: String(error) }));
  await fetch(`/report?${encodeURIComponent(JSON.stringify(result))}`);
}
