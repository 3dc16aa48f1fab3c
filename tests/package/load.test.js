import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadModel } from 'milrun';
import { dense, MODEL_IN_PACKAGE, packaged, pipeline, tensor, textModel } from '../support/models.js';
import { encode } from '../support/protobuf.js';
import { serve } from '../support/server.js';
import {
  expectDense,
  expectError,
  expectOneTotal,
  load,
  PAGE,
  POINTER,
  root,
  values,
  WEIGHTS,
  write,
} from './support.js';

let server;
let intercept;
beforeAll(async () => {
  server = await serve({ '/': root }, { intercept: (request, response) => intercept?.(request, response) });
});
afterEach(() => (intercept = undefined));
afterAll(() => server.close());

const urlOf = (path) => server.url + path.slice(root.length).split('/').map(encodeURIComponent).join('/');

describe.each([
  ['a path', (path) => path],
  ['an HTTP URL', urlOf],
])('from %s', (_, locate) => {
  const add = async (source) => values((await (await load(source)).run({ x: tensor([1, 2]) })).y);

  test('models are known by their contents, whatever their names', async () => {
    await expectDense(`${locate(write(dense(4), 'modèle 100% #1.mlpackage'))}/`, 4);
    const folder = write(packaged(), 'really a package.mlmodelc');
    expect(await add(locate(folder))).toEqual([11, 22]);
    expect(await add(locate(join(folder, MODEL_IN_PACKAGE)))).toEqual([11, 22]);
  });

  test('a compiled pipeline runs its stages in order', async () => {
    const model = await load(locate(write(pipeline())));
    expect(values((await model.run({ x: tensor([-2, 3]) })).y)).toEqual([0, 9]);
  });

  test('progress rises to one total', () => expectOneTotal(locate(write(dense(1100))), 128 + 4 * 1100 * 1100));

  test('loading can be aborted', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
    await expect(load(locate(write(dense(4))), options)).rejects.toBe('enough');
  });

  describe.each([
    ['model.mil', dense(4)],
    [WEIGHTS, dense(4)],
    // A folder with a .mlmodel somewhere in it needs no manifest.
    ['Manifest.json', { ...packaged(), [MODEL_IN_PACKAGE]: undefined }],
    [MODEL_IN_PACKAGE, packaged()],
    ['model1/model.mil', pipeline()],
  ])('%s', (file, files) => {
    const cut = Buffer.from(files[file]).subarray(0, -20);
    test.each([
      ['missing', undefined, 'source', 'missing|found no Core ML model'],
      ['a Git LFS pointer', POINTER, 'invalid-model', 'Git LFS pointer'],
      ['a web page', PAGE, 'invalid-model', 'HTML'],
      ['empty', '', 'invalid-model', 'empty|cut short'],
      ['cut', cut, 'invalid-model', 'cut short|end'],
    ])('is named when it is %s', async (_, contents, code, cause) => {
      const message = new RegExp(`^(?=.*${file})(?=.*(${cause}))`);
      await expectError(load(locate(write({ ...files, [file]: contents }))), code, message);
    });
  });

  test('the old NeuralNetwork format is refused by name', async () => {
    await expectError(load(locate(write({ 'model.espresso.net': '{}' }))), 'unsupported', /NeuralNetwork.*mlprogram/);
    const files = { ...packaged(), [MODEL_IN_PACKAGE]: encode({ 1: 4, 500: {} }) };
    await expectError(load(locate(write(files))), 'unsupported', /NeuralNetwork/);
  });

  test('a model cannot name a file outside its folder, even one that is there', async () => {
    write({ ...dense(4), ...packaged() }, 'neighbour');
    const inside = /outside|inside/;
    await expectError(load(locate(write(dense(4, `../neighbour/${WEIGHTS}`)))), 'invalid-model', inside);
    await expectError(load(locate(write(packaged(`../../neighbour/${MODEL_IN_PACKAGE}`)))), 'invalid-model', inside);
    await expectError(
      load(locate(write(packaged(`%2e%2e/%2e%2e/neighbour/${MODEL_IN_PACKAGE}`)))),
      'source',
      /missing/,
    );
  });
});

describe('over HTTP', () => {
  test("each file is fetched once, with the URL's query", async () => {
    const url = urlOf(write(packaged(), 'signed.mlpackage'));
    server.requests.length = 0;
    await load(new URL(`${url}?signature=abc`));
    expect(server.requests).toEqual(Object.keys(packaged()).map((file) => `/signed.mlpackage/${file}?signature=abc`));
  });

  test('an index page in place of the optional coremldata.bin is ignored', async () => {
    await expectDense(urlOf(write({ ...dense(4), 'coremldata.bin': PAGE })), 4);
  });

  test('a server error is reported with its status', async () => {
    intercept = (request, response) => request.url.endsWith(WEIGHTS) && response.writeHead(503).end();
    await expectError(load(urlOf(write(dense(4)))), 'source', /weight\.bin.*503/);
  });

  /** Sends the start of the weight file, and then calls `after`. */
  function sendPartOfWeights(after) {
    const weights = dense(4)[WEIGHTS];
    intercept = (request, response) => {
      if (request.url.endsWith(WEIGHTS)) {
        response
          .writeHead(200, { 'Content-Length': weights.length })
          .write(weights.subarray(0, 150), () => after(response));
        return true;
      }
    };
  }

  test('a download that breaks off says so', async () => {
    sendPartOfWeights((response) => response.socket.end());
    await expectError(load(urlOf(write(dense(4)))), 'source', /weight\.bin.*broke off/);
  });

  test('a download that stalls can be aborted', async () => {
    const controller = new AbortController();
    sendPartOfWeights(() => controller.abort('stalled'));
    await expect(load(urlOf(write(dense(4))), { signal: controller.signal })).rejects.toBe('stalled');
  });
});

test('a file: URL is a path', async () => {
  await expectDense(pathToFileURL(write(dense(4), 'with space')), 4);
});

test('every unsupported op is listed, before any weight is read', async () => {
  const type = 'tensor<fp32, [1]>';
  const files = textModel(`${type} x`, `${type} a = teleport(x = x); ${type} b = levitate(x = a);`, 'b');
  await expectError(load(files), 'unsupported', /^(?=.*teleport)(?=.*levitate)/s);
});

test.each([
  ['a path with nothing there', [join(root, 'absent')], 'source', /absent is missing/],
  ['an unknown protocol', ['gopher://localhost/model'], 'unsupported', /gopher:/],
  ['no source', [], 'invalid-input', /source/],
  ['no threads', [root, { threads: 0 }], 'invalid-input', /threads.*1 to 64/],
  ['an unknown backend', [root, { backend: 'tpu' }], 'unsupported', /"tpu"/],
])('refuses %s', (_, args, code, message) => expectError(loadModel(...args), code, message));
