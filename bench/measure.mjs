// node measure.mjs ENGINE FOLDER THREADS SECONDS: one engine on one case in a fresh process, as a line of JSON.
import { readCase, relativeError } from '../tests/support/cases.js';
import { ENGINES } from './engines.mjs';
import { warmTime } from './timing.mjs';

const [engine = '', folder = '', threads, seconds] = process.argv.slice(2);
const { inputs, outputs, tolerance } = readCase(folder);
const x = /** @type {import('./engines.mjs').Input} */ (inputs.x);
const load = await ENGINES[engine]?.();
if (!load || !outputs.y) {
  throw new Error(`${engine} is not an engine, or ${folder} has no output y`);
}

const start = performance.now();
const run = await load(folder, Number(threads));
const result = await run(x);
const cold = performance.now() - start;
const error = relativeError(result, outputs.y.data);
if (!(error <= tolerance)) {
  throw new Error(`${engine} is off by ${error} of the largest value on ${folder}`);
}
const warm = await warmTime(() => run(x), Number(seconds));
console.log(JSON.stringify({ warm, cold, megabytes: process.resourceUsage().maxRSS / 1024 }));
// The peers' threads would keep the process alive.
process.exit(0);
