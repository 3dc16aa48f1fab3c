// Races milrun's WebGPU backend against onnxruntime-web's, each in a fresh Chromium.
import { basename } from 'node:path';
import { Failure } from '../scripts/lib/shell.mjs';
import { readJson } from '../tests/support/cases.js';
import { installedBrowsers, reportFromBrowser } from './browsers.mjs';
import { printHead, printRow, rounded } from './table.mjs';

const ENGINES = ['milrun', 'onnxruntime-web'];
/** Headless Chromium takes the real GPU only when told to. Without one, it takes its software adapter. */
const GPU_FLAGS = [
  ...['--enable-gpu', '--enable-unsafe-webgpu', '--enable-unsafe-swiftshader', '--disable-gpu-watchdog'],
  ...(process.platform === 'linux' ? ['--enable-features=Vulkan'] : []),
];

/**
 * Prints a table with a row for each case and engine.
 * @param {string[]} folders each with case.json, its tensors and twin.onnx
 * @param {number} seconds to spend measuring each
 */
export async function raceWebGpu(folders, seconds = 1) {
  if (!installedBrowsers().includes('Chromium')) {
    throw new Failure('The WebGPU benchmark needs chromium or google-chrome on PATH.');
  }
  const counts = ['Dispatches', 'Submissions', 'Uploaded (kB)', 'Downloaded (kB)'];
  printHead(['Case', 'Engine', 'Run (ms)', "Times milrun's", 'Load and first run (ms)', ...counts, 'Error']);
  const adapters = new Set();
  for (const folder of folders) {
    let ours = NaN;
    for (const engine of ENGINES) {
      const page = `webgpu.html?engine=${engine}&seconds=${seconds}`;
      const result = await reportFromBrowser('Chromium', folder, page, GPU_FLAGS).catch(
        (/** @type {Error} */ error) => {
          if (engine === 'milrun') {
            throw error;
          }
          printRow([basename(folder), engine, error.message.replace(/\s+/g, ' ')]);
        },
      );
      if (!result) {
        continue;
      }
      const error = Number(result.difference);
      if (engine === 'milrun' && !(error <= readJson(folder, 'case.json').tolerance)) {
        throw new Failure(`milrun's result for ${folder} is off by ${error} of its largest value.`);
      }
      ours = engine === 'milrun' ? result.warm : ours;
      adapters.add(`${result.adapter}${result.isSoftware ? ', in software: these times say nothing about a GPU' : ''}`);
      printRow([
        ...[basename(folder), engine, rounded(result.warm), (result.warm / ours).toFixed(2), rounded(result.cold)],
        ...[result.dispatches, result.submissions, rounded(result.uploaded / 1e3), rounded(result.downloaded / 1e3)],
        error.toExponential(1),
      ]);
    }
  }
  console.log(`\nAdapter: ${[...adapters].join('; ')}`);
}
