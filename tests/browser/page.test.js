import { accumulator, counter, dense, denseCase, imageDoubler, scratchFolder } from '../support/models.js';
import { serve } from '../support/server.js';
import { dist, launchChromium, openPage } from './support.js';

const SIZE = 520;
const ROWS = 40;
const { root, write } = scratchFolder();
write(dense(SIZE), 'dense.mlmodelc');
write(counter(), 'counter.mlmodelc');
write(accumulator(), 'accumulator.mlmodelc');
write(imageDoubler('bgr'), 'image.mlmodelc');
write({ ...dense(4), 'weights/weight.bin': undefined }, 'broken.mlmodelc');
write(
  {
    'index.html': '<!doctype html><title>milrun</title><link rel="icon" href="data:,">',
    'dense.js': `
      export async function runDense(entry, options) {
        const { loadModel } = await import(entry);
        await using model = await loadModel('dense.mlmodelc', options);
        const data = Float32Array.from({ length: ${ROWS * SIZE} }, (_, i) => (i % 5) - 2);
        const results = new Set();
        for (let run = 0; run < 100; run++) {
          results.add((await model.run({ x: { data, shape: [${ROWS}, ${SIZE}] } })).y.data.join());
        }
        return { threads: model.threads, simd: model.simd, results: [...results] };
      }`,
    'own-worker.js': `
      import { runDense } from './dense.js';
      postMessage(await runDense('/milrun/browser.js', { threads: crossOriginIsolated ? 2 : 1 }));`,
  },
  '.',
);
const results = [denseCase(SIZE, ROWS).y.join()];

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

describe.each([
  ['with isolation', true],
  ['without isolation', false],
])('%s', (_, isolated) => {
  const threads = isolated ? 2 : 1;
  let site;
  afterEach(() => site.close());

  async function open(headers) {
    site = await openPage(browser, root, { isolated, headers });
    return site.page;
  }

  /** Calls `body` in the page with the package's exports. */
  async function inPage(body) {
    const page = await open();
    const result = await page.evaluate(`import('/milrun/browser.js').then(${body})`);
    expect(site.problems).toEqual([]);
    return result;
  }

  const runDense = (page, entry, options) =>
    page.evaluate(`import('/dense.js').then((m) => m.runDense(${JSON.stringify(entry)}, ${JSON.stringify(options)}))`);

  test('runs under a strict content security policy, from one wasm file', async () => {
    const page = await open({ 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" });
    expect(await runDense(page, '/milrun/browser.js', { threads: 2 })).toEqual({ threads, simd: 'relaxed', results });
    const fetched = (pattern) => site.requests.filter((path) => pattern.test(path));
    expect(fetched(/\.wasm$/)).toEqual([isolated ? '/milrun/relaxed-shared.wasm' : '/milrun/relaxed.wasm']);
    expect(fetched(/pool-worker/)).toHaveLength(threads - 1);
    expect(site.problems).toEqual(isolated ? [] : [expect.stringContaining('Cross-Origin-Embedder-Policy')]);
  });

  test('runs when imported from another origin', async () => {
    const cdn = await serve({ '/': dist }, { headers: { 'Access-Control-Allow-Origin': '*' } });
    const result = await runDense(await open(), `${cdn.url}/browser.js`, { threads }).finally(cdn.close);
    expect(result).toMatchObject({ threads, results });
    expect(cdn.requests.includes('/pool-worker.js')).toBe(isolated);
    expect(site.problems).toEqual([]);
  });

  test("runs inside the user's own worker, with no worker between", async () => {
    const result = await inPage(() => {
      const worker = new Worker('own-worker.js', { type: 'module' });
      return new Promise((resolve, reject) =>
        Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject }),
      );
    });
    expect(result).toMatchObject({ threads, results });
    expect(site.requests).not.toContain('/milrun/model-worker.js');
  });

  test('an endless run can be aborted or disposed from the page', async () => {
    const result = await inPage(async ({ loadModel }) => {
      const model = await loadModel('counter.mlmodelc');
      const aborted = model.run({ limit: Infinity }, { signal: AbortSignal.timeout(50) }).catch(({ name }) => name);
      const { count } = await model.run({ limit: 7 });
      const disposed = model.run({ limit: Infinity }).catch(({ code }) => code);
      await model.dispose();
      return [await aborted, count.data[0], await disposed];
    });
    expect(result).toEqual(['TimeoutError', 7, 'disposed']);
  });

  test("keeps states and handles, and leaves the caller's arrays alone", async () => {
    const result = await inPage(async ({ loadModel }) => {
      const model = await loadModel('accumulator.mlmodelc', { function: 'accumulate' });
      const state = await model.createState();
      const whole = Float32Array.of(9, 1, 2, 9);
      const { after } = await model.run({ x: { data: whole.subarray(1, 3) } }, { state, keep: ['after'] });
      const doubled = await model.run({ x: after }, { state });
      await state.reset();
      const afresh = await model.run({ x: after }, { state });
      const kept = await after.read();
      await model.dispose();
      await after.dispose();
      return [whole, kept.data, doubled.after.data, afresh.after.data].map((data) => [...data]);
    });
    expect(result).toEqual([
      [9, 1, 2, 9],
      [1, 2],
      [2, 4],
      [1, 2],
    ]);
  });

  test('takes ImageData and ImageBitmap, and gives pixels for ImageData', async () => {
    const result = await inPage(async ({ loadModel }) => {
      const model = await loadModel('image.mlmodelc');
      const pixels = new ImageData(Uint8ClampedArray.of(1, 2, 3, 255, 10, 20, 30, 255), 2, 1);
      const run = async (picture) => {
        const { data, width, height } = (await model.run({ picture })).doubled.image;
        return [...new ImageData(data, width, height).data];
      };
      return [await run(pixels), await run(await createImageBitmap(pixels))];
    });
    expect(result).toEqual(Array(2).fill([2, 4, 6, 255, 20, 40, 60, 255]));
  });

  test('errors, progress and aborts cross from the worker', async () => {
    const result = await inPage(async ({ loadModel, MilrunError }) => {
      const describe = (error) => [error instanceof MilrunError, error.code, error.message];
      const phases = new Set();
      const model = await loadModel('dense.mlmodelc', { onProgress: ({ phase }) => phases.add(phase) });
      const controller = new AbortController();
      const onProgress = () => controller.abort('enough');
      return {
        phases: [...phases],
        load: await loadModel('broken.mlmodelc').catch(describe),
        run: await model.run({ x: { data: [1, 2], shape: [1, 2] } }).catch(describe),
        abort: await loadModel('dense.mlmodelc', { signal: controller.signal, onProgress }).catch(String),
      };
    });
    expect(result).toEqual({
      phases: ['read', 'prepare'],
      load: [true, 'source', expect.stringMatching(/weight\.bin is missing.*404/)],
      run: [true, 'invalid-input', expect.stringContaining('[1, 2]')],
      abort: 'enough',
    });
  });
});
