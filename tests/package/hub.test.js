import { existsSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { clearCache, inspectModel, loadModel } from 'milrun';
import { serveHub } from '../support/hub.js';
import { dense, MODEL_IN_PACKAGE, packaged } from '../support/models.js';
import { finderZip, inFolder } from '../support/zip.js';
import { expectDense, expectError, expectOneTotal, load, PAGE, POINTER, WEIGHTS, write } from './support.js';

const SIZE = 300;
const FOLDER = 'fp32/my modèle #1.mlmodelc';
const MODEL = `hf:owner/repo/${FOLDER}`;
const files = dense(SIZE);
const repository = (model) => ({
  'README.md': 'Models',
  ...inFolder(FOLDER, { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c', ...model }),
  ...inFolder('add.mlpackage', packaged()),
  'zips/dense.zip': finderZip('m.mlmodelc', model),
});

let hub;
let commit;
beforeEach(async () => {
  hub = await serveHub();
  commit = hub.push(repository(files));
  Object.assign(process.env, { HF_ENDPOINT: `${hub.url}/`, MILRUN_CACHE: write({}), HF_TOKEN: '', HF_HUB_OFFLINE: '' });
});
afterEach(() => hub.close());

const cacheFolder = () => join(process.env.MILRUN_CACHE, 'hub-files');
const cachedFiles = () => (existsSync(cacheFolder()) ? readdirSync(cacheFolder()) : []);
const onWeights = (answer) => (request, response) => /large.*weight\.bin/.test(request.url) && (answer(response), true);

test('only the files that are needed are downloaded, once, under one total', async () => {
  await expectOneTotal(MODEL, files[WEIGHTS].length);
  await expectDense(`${MODEL}/`, SIZE);
  expect(hub.downloads()).toEqual([`${FOLDER}/model.mil`, `${FOLDER}/${WEIGHTS}`]);
});

test('a path may name a wrapping folder, a zip or a bare model', async () => {
  await expectDense('hf://owner/repo/fp32', SIZE);
  for (const hubOptions of [{}, { offline: true }]) {
    await expectDense('hf:owner/repo/zips/dense.zip', SIZE, { hub: hubOptions });
  }
  expect((await load(`hf:owner/repo/add.mlpackage/${MODEL_IN_PACKAGE}`)).inputs[0].shape).toEqual([2]);
  await expectDense(`https://huggingface.co/owner/repo/tree/main/${encodeURIComponent(FOLDER)}`, SIZE);
});

test('inspecting downloads no weights', async () => {
  expect((await inspectModel(MODEL)).weights[0].bytes).toBe(4 * SIZE * SIZE);
  expect(hub.downloads()).toEqual([`${FOLDER}/model.mil`]);
});

test('a branch follows its commits, and a commit needs no network again', async () => {
  await expectDense(MODEL, SIZE);
  hub.push(repository(dense(5)));
  hub.push(repository(dense(6)), 'refs/pr/1');
  await expectDense(MODEL, 5);
  await expectDense(`hf:owner/repo@refs/pr/1/${FOLDER}`, 6);
  await expectDense(`hf:owner/repo@${commit}/${FOLDER}`, SIZE);
  hub.log.length = 0;
  await expectDense(`hf:owner/repo@${commit}/${FOLDER}`, SIZE);
  expect(hub.log).toEqual([]);
});

test.each([
  ['is unreachable', () => hub.close()],
  ['fails', () => (hub.intercept = (_, response) => response.writeHead(503).end())],
  ['is behind a sign-in page', () => (hub.intercept = (_, response) => response.end(PAGE))],
  ['is set to offline', () => ((process.env.HF_HUB_OFFLINE = '1'), hub.push({}))],
])('a cached model loads when the hub %s, until the cache is cleared', async (_, disconnect) => {
  await expectDense(MODEL, SIZE);
  disconnect();
  await expectDense(MODEL, SIZE);
  await clearCache();
  await expectError(loadModel(MODEL), 'source', /cannot be downloaded|not in the cache/);
});

test('an update that fails leaves the cached model in use', async () => {
  await expectDense(MODEL, SIZE);
  hub.push(repository(dense(5)));
  hub.intercept = onWeights((response) => response.writeHead(500).end());
  await expectError(loadModel(MODEL), 'source', /weight\.bin.*500/);
  await expectDense(MODEL, SIZE, { hub: { offline: true } });
});

const weights = files[WEIGHTS];
const breakOff = (response) =>
  response
    .writeHead(200, { 'Content-Length': weights.length })
    .write(weights.subarray(0, 9999), () => response.destroy());
test.each([
  ['breaks off', breakOff, /weight\.bin is cut short/],
  ['ends early', (response) => response.end(weights.subarray(0, 9999)), /cut short: 9999 of its 360128 bytes/],
  ['is too long', (response) => response.end(Buffer.concat([weights, weights])), /weight\.bin.*checksum/],
  ['has a wrong byte', (response) => response.end(Buffer.from(weights).fill(7, 5000, 5001)), /weight\.bin.*checksum/],
  ['is a web page', (response) => response.end(PAGE), /weight\.bin.*HTML page/],
  ['is a Git LFS pointer', (response) => response.end(POINTER), /weight\.bin.*Git LFS pointer/],
])('a response that %s is not kept', async (_, answer, message) => {
  hub.intercept = onWeights(answer);
  await expect(loadModel(MODEL)).rejects.toThrow(message);
  expect(cachedFiles()).toEqual([expect.stringMatching(/^file-\w{40}$/)]);
  hub.intercept = undefined;
  await expectDense(MODEL, SIZE);
});

test('a stalled download can be aborted, and leaves nothing', async () => {
  const controller = new AbortController();
  hub.intercept = onWeights((response) => response.write(weights.subarray(0, 300_000)));
  const onProgress = ({ loaded }) => loaded > 0 && setTimeout(() => controller.abort('stalled'));
  await expect(loadModel(MODEL, { signal: controller.signal, onProgress })).rejects.toBe('stalled');
  expect(cachedFiles()).toHaveLength(1);
});

test('overlapping loads, and a cache whose files were cut, do no harm', async () => {
  await Promise.all([expectDense(MODEL, SIZE), expectDense(MODEL, SIZE)]);
  expect(cachedFiles()).toHaveLength(3);
  cachedFiles().forEach((name) => truncateSync(join(cacheFolder(), name), 10));
  await expectDense(MODEL, SIZE);
});

test('the cache can be left out, and one that cannot be written gives a warning', async () => {
  await expectDense(MODEL, SIZE, { hub: { cache: false } });
  expect(cachedFiles()).toEqual([]);
  process.env.MILRUN_CACHE = join(write({ file: '' }), 'file');
  const warn = jest.spyOn(console, 'warn').mockImplementation();
  await expectDense(MODEL, SIZE);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('cannot be cached')]]);
  warn.mockRestore();
});

describe('a token', () => {
  const sentTo = () => [...new Set(hub.log.filter(({ authorization }) => authorization).map(({ server }) => server))];

  test('goes to the hub, but not where the hub redirects', async () => {
    hub.token = 'hf_secret';
    await expectError(loadModel(MODEL), 'source', /401.*needs a token/);
    process.env.HF_TOKEN = 'hf_secret\n';
    await expectDense(MODEL, SIZE);
    expect(hub.log.at(-1).server).toBe('store');
    expect(sentTo()).toEqual(['hub']);
    await expectError(loadModel(MODEL, { hub: { token: 'hf_wrong' } }), 'source', /401.*another token/);
  });

  test('does not follow a listing to another origin', async () => {
    hub.intercept = ({ url, headers }, response) =>
      url.includes('/tree/') &&
      hub.url.endsWith(headers.host) &&
      response.writeHead(200, { Link: `<${hub.storeUrl}${url}>; rel="next"` }).end('[]');
    await expectDense(MODEL, SIZE, { hub: { token: 'hf_secret' } });
    expect(sentTo()).toEqual(['hub']);
  });

  test("from the environment goes to no other endpoint than the environment's, and to no plain URL", async () => {
    process.env.HF_TOKEN = 'hf_secret';
    await expectDense(MODEL, SIZE, { hub: { endpoint: hub.storeUrl } });
    await load(`${hub.url}/owner/repo/resolve/main/add.mlpackage`, { hub: { token: 'hf_secret' } });
    expect(sentTo()).toEqual([]);
  });

  test('stays out of messages', () =>
    expectError(loadModel(MODEL, { hub: { token: 'hf_sec\nret' } }), 'invalid-input', /^(?!.*hf_sec).*token/s));
});

test.each([
  ['hf:owner/repo', 'source', /found 2 models in hf:owner\/repo, .*: add\.mlpackage, fp32\/my/],
  ['hf:owner/repo/fp16/m.mlmodelc', 'source', /m\.mlmodelc is missing: the repository has no such/],
  ['hf:owner/other', 'source', /404.*name and the revision/],
  ['hf:owner/repo@v9/fp32', 'source', /404.*name and the revision/],
  ['hf:repo', 'invalid-input', /hf:owner\/repo\/path/],
  ['hf:owner/repo/../other', 'invalid-input', /hf:owner\/repo\/path/],
])('%s is refused', (source, code, message) => expectError(loadModel(source), code, message));

test.each([
  ['a path above the repository', { path: `${FOLDER}/../../../x` }],
  ['a hash that is a path', { oid: '../x' }],
])('a listing with %s is refused', async (_, change) => {
  const entry = { type: 'file', path: `${FOLDER}/model.mil`, size: 1, oid: 'a'.repeat(40), ...change };
  hub.intercept = ({ url }, response) => url.includes('/tree/') && response.end(JSON.stringify([entry]));
  await expectError(loadModel(MODEL), 'source', /other than the hub's JSON/);
});
