// Times the engine that the URL names on the GPU, counts what one run asks of WebGPU, and reports to the server.
/* global GPUBuffer, GPUComputePassEncoder, GPUQueue */
import { relativeError } from '../tests/support/difference.js';
import { fetchTensors, report } from './in-browser.mjs';
import { warmTime } from './timing.mjs';

/**
 * @typedef {Awaited<ReturnType<typeof fetchTensors>>} Tensors
 * @typedef {() => Promise<Record<string, { data: ArrayLike<number | bigint> }>>} Run
 */

/** @param {string} url */
const importUntyped = (url) => import(url);

/** @type {Record<string, (inputs: Tensors) => Promise<Run>>} */
const ENGINES = {
  async milrun(inputs) {
    const { loadModel } = await importUntyped('/milrun/browser.js');
    const model = await loadModel('/model/', { backend: 'webgpu' });
    return () => model.run(inputs);
  },

  async 'onnxruntime-web'(inputs) {
    const { InferenceSession, Tensor } = await importUntyped('/node_modules/onnxruntime-web/dist/ort.webgpu.min.mjs');
    const weights = await fetch('/case/twin.data');
    const externalData = weights.ok ? [{ path: 'twin.data', data: new Uint8Array(await weights.arrayBuffer()) }] : [];
    const options = { executionProviders: ['webgpu'], externalData, logSeverityLevel: 3 };
    const session = await InferenceSession.create('/case/twin.onnx', options);
    /** @type {{ name: string, type: string }[]} */
    const declared = session.inputMetadata;
    const feeds = declared.map(({ name, type }) => {
      const { data = [], shape } = inputs[name] ?? {};
      return [name, new Tensor(type === 'int64' ? BigInt64Array.from(data, BigInt) : data, shape)];
    });
    return () => session.run(Object.fromEntries(feeds));
  },
};

/**
 * Leaves the counting on, so call it after timing.
 * @param {Run} run
 */
async function countCalls(run) {
  const counts = { dispatches: 0, submissions: 0, uploaded: 0, downloaded: 0 };
  /** @type {(prototype: any, method: string, note: (self: any, ...args: any[]) => void) => void} */
  const watch = (prototype, method, note) => {
    const original = prototype[method];
    prototype[method] = function (/** @type {unknown[]} */ ...args) {
      note(this, ...args);
      return original.apply(this, args);
    };
  };
  watch(GPUComputePassEncoder.prototype, 'dispatchWorkgroups', () => counts.dispatches++);
  watch(GPUQueue.prototype, 'submit', () => counts.submissions++);
  watch(GPUQueue.prototype, 'writeBuffer', (_queue, _buffer, _offset, data, _start, size) => {
    counts.uploaded += size === undefined ? data.byteLength : size * (data.BYTES_PER_ELEMENT ?? 1);
  });
  watch(GPUBuffer.prototype, 'getMappedRange', (buffer, offset = 0, size = buffer.size - offset) => {
    const MAP_READ = 1;
    counts[buffer.usage & MAP_READ ? 'downloaded' : 'uploaded'] += size;
  });
  await run();
  return counts;
}

await report(async () => {
  const query = new URLSearchParams(globalThis.location.search);
  const [load, adapter] = [
    ENGINES[query.get('engine') ?? ''],
    await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' }),
  ];
  if (!load || !adapter) {
    throw new Error(load ? 'the browser has no WebGPU adapter' : 'there is no such engine');
  }
  const [inputs, expected] = [await fetchTensors('inputs'), await fetchTensors('outputs')];
  const start = performance.now();
  const run = await load(inputs);
  const outputs = await run();
  const cold = performance.now() - start;
  const errors = Object.entries(expected).map(([name, { data }]) =>
    relativeError(Array.from(outputs[name]?.data ?? [], Number), data),
  );
  const { vendor, architecture, isFallbackAdapter } = adapter.info;
  return {
    adapter: `${vendor} ${architecture}`,
    isSoftware: isFallbackAdapter,
    difference: String(Math.max(...errors)),
    cold,
    warm: await warmTime(run, Number(query.get('seconds'))),
    ...(await countCalls(run)),
  };
});
