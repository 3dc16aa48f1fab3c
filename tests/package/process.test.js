// What only a process of its own can show: each wasm build, threads, memory limits, and exiting.
import { dense, denseCase, textModel } from '../support/models.js';
import { inProcess, write } from './support.js';

const SIZE = 520;
const large = write(dense(SIZE));
const filler = write(
  textModel('tensor<int32, [1]> count', 'tensor<fp32, [?]> y = fill(shape = count, value = fp32(0x1p+1));', 'y'),
);

const runLarge = `
  const model = await loadModel(${JSON.stringify(large)}, { threads: 2 });
  const { y } = await model.run({ x: x(3, ${SIZE}) });
  result = { simd: model.simd, threads: model.threads, y: [...y.data] };`;

/** Only the probe is validated on its own, and it is the one with a relaxed instruction (prefix 0xfd, code 0x100 up). */
const withoutRelaxedSimd = `
  const { validate } = WebAssembly;
  WebAssembly.validate = (bytes) => !bytes.some((byte, i) => byte === 0xfd && bytes[i + 1] >= 0x80 && bytes[i + 2] === 2) && validate(bytes);`;
const withoutSharedMemory = 'delete globalThis.SharedArrayBuffer;';

test.each([
  ['relaxed', 2, ''],
  ['relaxed', 1, withoutSharedMemory],
  ['plain', 2, withoutRelaxedSimd],
  ['plain', 1, withoutRelaxedSimd + withoutSharedMemory],
])('the %s build runs on %i threads, and Node exits without a dispose', async (simd, threads, setup) => {
  const result = await inProcess(setup, runLarge, process.env.CURRENT_NODE);
  expect(result).toEqual({ simd, threads, y: denseCase(SIZE, 3).y });
});

test.each([
  ['a smaller one', 16384, 2],
  ['an unshared one', 0, 1],
])('a refused shared memory gives way to %s', async (_, mostPages, threads) => {
  const setup = `
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
      construct(Memory, [limits]) {
        if (limits.shared && limits.maximum > ${mostPages}) throw new RangeError('refused');
        return new Memory(limits);
      },
    });`;
  expect(await inProcess(setup, runLarge)).toMatchObject({ threads, y: denseCase(SIZE, 3).y });
});

test('threads start only for work that needs them, and end on dispose', async () => {
  const setup = `const workers = []; process.on('worker', (worker) => workers.push(worker));`;
  const body = `
    const { once } = await import('node:events');
    const model = await loadModel(${JSON.stringify(write(dense(64)))}, { threads: 3 });
    const started = async (rows) => {
      await model.run({ x: x(rows, 64) });
      await new Promise(setImmediate);
      return workers.length;
    };
    result = { small: await started(1), large: await started(4096) };
    const exits = workers.map((worker) => (worker.ref(), once(worker, 'exit')));
    await model.dispose();
    result.exitCodes = (await Promise.all(exits)).flat();`;
  expect(await inProcess(setup, body)).toEqual({ small: 0, large: 2, exitCodes: [0, 0] });
});

test('memory past 2 GB is usable, and running out of it is an error that the model survives', async () => {
  const body = `
    const model = await loadModel(${JSON.stringify(filler)}, { threads: 2 });
    const kept = [];
    try {
      for (;;) kept.push((await model.run({ count: 2 ** 26 }, { keep: ['y'] })).y);
    } catch ({ code, message }) {
      result = { code, message, gigabytes: kept.length / 4 };
    }
    result.last = (await kept.at(-1).read()).data.at(-1);
    await kept.pop().dispose();
    result.after = [...(await model.run({ count: 3 })).y.data];`;
  const result = await inProcess('', body);
  expect(result).toMatchObject({
    code: 'out-of-memory',
    message: expect.stringMatching(/268435456 more bytes/),
    last: 2,
    after: [2, 2, 2],
  });
  expect(result.gigabytes).toBeGreaterThan(3);
});

test('running out of memory for something other than a tensor also tells the bytes needed', async () => {
  const lister = write(
    textModel(
      'tensor<int32, [1]> count, int32 length',
      `tensor<fp32, [?]> y = fill(shape = count, value = fp32(2));
       list<fp32> items = make_list(init_length = length);
       int32 n = list_length(ls = items);`,
      'y, n',
    ),
  );
  const body = `
    const model = await loadModel(${JSON.stringify(lister)});
    const kept = [];
    try {
      for (;;) kept.push(await model.run({ count: 2 ** 22, length: 2 ** 20 * (kept.length > 245) }, { keep: ['y'] }));
    } catch ({ code, message }) {
      result = { code, message };
    }
    result.after = [...(await model.run({ count: 1, length: 3 })).n.data];`;
  const { code, message, after } = await inProcess('', body);
  expect({ code, after }).toEqual({ code: 'out-of-memory', after: [3] });
  expect(Number(/(\d+) more bytes are needed/.exec(message)[1])).toBeGreaterThan(2 ** 25);
});

test('disposed models give their memory back', async () => {
  const body = `
    for (let round = 0; round < 16; round++) {
      const model = await loadModel(${JSON.stringify(filler)}, { threads: 1 });
      await model.run({ count: 2 ** 25 }, { keep: ['y'] });
      await model.dispose();
    }
    result = process.memoryUsage.rss();`;
  const bytesOfOneModel = 4 * 2 ** 25;
  expect(await inProcess('', body)).toBeLessThan(8 * bytesOfOneModel);
});
