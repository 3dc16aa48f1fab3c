// Times milrun on the case that the URL names, and reports to the server.
import { fetchTensors, report } from './in-browser.mjs';
import { warmTime } from './timing.mjs';

const query = new URLSearchParams(globalThis.location.search);

async function measure() {
  const entry = '/milrun/browser.js';
  const { loadModel } = await import(entry);
  const inputs = await fetchTensors('inputs');
  const model = await loadModel('/model/', { threads: Number(query.get('threads')) });
  // The browser's own start-up would compete for the cores.
  await new Promise((resolve) => setTimeout(resolve, 3000));
  return { warm: await warmTime(() => model.run(inputs), Number(query.get('seconds'))), simd: model.simd };
}

await report(measure);
