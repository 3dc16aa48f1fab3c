import { File } from 'node:buffer';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadModel } from 'milrun';
import { dense, MODEL_IN_PACKAGE, packaged, pipeline, tensor } from '../support/models.js';
import { serve } from '../support/server.js';
import { finderZip, inFolder, zip } from '../support/zip.js';
import { expectDense, expectError, expectOneTotal, PAGE, POINTER, root, values, WEIGHTS, write } from './support.js';

const SIZE = 300;
const files = dense(SIZE);
const picked = (contents) =>
  Object.entries(contents).map(([path, bytes]) =>
    Object.assign(new File([bytes], path.split('/').at(-1)), { webkitRelativePath: path }),
  );
const saved = (bytes, name = 'model.zip') => join(write({ [name]: bytes }), name);

async function runOnce(source, x) {
  const model = await loadModel(source);
  return values((await model.run({ x: tensor(x) }).finally(() => model.dispose())).y);
}

let server;
beforeAll(async () => (server = await serve({ '/': root })));
afterAll(() => server.close());
const served = (bytes, name) => server.url + saved(bytes, name).slice(root.length);

describe('a zip', () => {
  const archive = finderZip('Mon modèle 2.mlmodelc', files);

  test.each([
    ['a path', () => saved(archive)],
    ['a path with another ending', () => saved(archive, 'download.mlmodelc')],
    ['a URL', () => served(archive)],
    ['a URL with no ending', () => served(archive, 'download')],
    ['a folder that holds it', () => dirname(saved(archive))],
    ['a File', () => new File([archive], 'model.zip')],
    ['a Blob', () => new Blob([archive])],
    ['a view of bytes', () => Buffer.concat([Buffer.alloc(3), archive]).subarray(3)],
    ['an ArrayBuffer', () => Uint8Array.from(archive).buffer],
  ])('by Finder loads from %s', (_, source) => expectDense(source(), SIZE));

  test.each([
    ['with no folder around the files', zip(files)],
    ['without compression', zip(files, { stored: true })],
    ['deep in folders, beside other files', zip({ ...inFolder('./a/b c/model', files), 'a/README.md': 'Hello' })],
    ['with backslashes', zip({ 'm\\model.mil': files['model.mil'], 'm\\weights\\weight.bin': files[WEIGHTS] })],
  ])('loads %s', (_, bytes) => expectDense(bytes, SIZE));

  test('may hold a package or a pipeline', async () => {
    expect(await runOnce(finderZip('a.mlpackage', packaged()), [1, 2])).toEqual([11, 22]);
    expect(await runOnce(finderZip('a.mlmodelc', pipeline()), [-2, 3])).toEqual([0, 9]);
  });

  test('may be zip64', async () => {
    // Made by Info-ZIP from packaged(): zip -r -fz zip64.zip add.mlpackage
    expect(await runOnce(readFileSync(new URL('zip64.zip', import.meta.url)), [1, 2])).toEqual([11, 22]);
  });

  test('that is downloaded reports its own size as the one total', async () => {
    const bytes = zip(files, { stored: true });
    const sized = await serve({}, { intercept: (_, response) => response.end(bytes) });
    await expectOneTotal(`${sized.url}/model.zip`, bytes.length).finally(sized.close);
  });

  test('can be aborted while it is unpacked', async () => {
    const controller = new AbortController();
    const onProgress = ({ loaded }) => loaded > 0 && controller.abort('enough');
    await expect(loadModel(archive, { signal: controller.signal, onProgress })).rejects.toBe('enough');
  });

  const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes.at(at) ^ 1, at, at + 1);
  /** The last entry, which is the weight file, claims this size. */
  function claiming(size) {
    const bytes = zip(files);
    bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x01\x02') + 24);
    return bytes;
  }

  test.each([
    ['is cut short', archive.subarray(0, -30), 'invalid-model', /model\.zip is cut short/],
    ['is a web page', PAGE, 'invalid-model', /model\.zip is an HTML page/],
    ['is a Git LFS pointer', POINTER, 'invalid-model', /model\.zip is a Git LFS pointer/],
    ['holds such a pointer', zip({ ...files, [WEIGHTS]: POINTER }), 'invalid-model', /weight\.bin.*Git LFS pointer/],
    ['has one wrong bit', flipped(zip(files, { stored: true }), 9000), 'invalid-model', /weight\.bin is damaged/],
    ['has one wrong packed bit', flipped(zip(files), 1500), 'invalid-model', /weight\.bin is damaged/],
    ['unpacks to more than it says', claiming(1000), 'invalid-model', /weight\.bin is damaged/],
    ['expands past the limit', claiming(2 ** 31), 'unsupported', /limit of 100 times/],
    ['has an entry above its folder', zip({ ...files, '../evil': '' }), 'invalid-model', /outside.*"\.\.\/evil"/],
    ['has an absolute entry', zip({ ...files, '/tmp/evil': '' }), 'invalid-model', /outside/],
    ['has an entry on a drive', zip({ ...files, 'C:\\evil': '' }), 'invalid-model', /outside/],
    ['holds links', zip(files, { os: 3, attrs: 0o120777 << 16 }), 'invalid-model', /symbolic link/],
    ['uses another method', zip(files, { stored: true, compression: 14 }), 'unsupported', /method 14/],
    ['holds a zip', zip({ 'inner.zip': archive }), 'unsupported', /inner\.zip is a zip inside a zip/],
    ['is empty', zip({}), 'source', /no Core ML model/],
    ['holds two models', zip({ ...inFolder('a', files), ...inFolder('b', packaged()) }), 'source', /2 models.*: a, b$/],
  ])('is refused if it %s', (_, bytes, code, message) => expectError(loadModel(saved(bytes)), code, message));

  test('with any one byte changed gives the right numbers or a typed error', async () => {
    const good = zip(packaged());
    for (let at = 0; at < good.length; at += 3) {
      const result = await runOnce(Buffer.from(good).fill(good[at] ^ 0xff, at, at + 1), [1, 2]).then(
        String,
        (e) => e.code,
      );
      expect(['11,22', 'invalid-model', 'source', 'unsupported']).toContain(result);
    }
  });
});

describe('picked files', () => {
  test('load from a folder', () => expectDense(picked(inFolder('Downloads/m.mlmodelc', files)), SIZE));

  test('load without their folders', async () => {
    const loose = Object.entries(packaged()).map(([path, bytes]) => new File([bytes], path.split('/').at(-1)));
    expect(await runOnce(loose, [1, 2])).toEqual([11, 22]);
    expect(await runOnce(loose.slice(1), [1, 2])).toEqual([11, 22]);
  });

  test.each([
    ['none', [], 'invalid-input', /no files/],
    ['paths', ['model.mil'], 'invalid-input', /picked files, but is "model.mil"/],
    ['two of one name', [new File([], 'a'), new File([], 'a')], 'invalid-input', /two of the files are called "a"/],
    ['a model without its weights', new File([files['model.mil']], 'model.mil'), 'source', /weight\.bin is missing/],
    ['no model', picked({ 'a/b.txt': 'b', 'a/c.txt': 'c' }), 'source', /no Core ML model at the picked files/],
  ])('are refused if they are %s', (_, source, code, message) => expectError(loadModel(source), code, message));
});

describe('a folder', () => {
  test('may wrap one model', () => expectDense(write(inFolder('out/v2/m.mlmodelc', files)), SIZE));

  test('of several models lists them', async () => {
    const several = { ...inFolder('x/a.mlmodelc', pipeline()), ...inFolder('b', packaged()), 'c.mlmodel': 'c' };
    await expectError(loadModel(write(several)), 'source', /found 3 models in .*: b, c\.mlmodel, x\/a\.mlmodelc$/);
  });

  test("may be made of links, as in the hub client's cache", async () => {
    const cache = write({ 'blobs/keep': '' }, 'models--owner--repo');
    Object.entries(packaged()).forEach(([path, contents], index) => {
      const link = join(cache, 'snapshots/0123/m.mlpackage', path);
      writeFileSync(join(cache, `blobs/${index}`), contents);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(cache, `blobs/${index}`), link);
    });
    for (const path of ['', 'snapshots/0123/m.mlpackage', `snapshots/0123/m.mlpackage/${MODEL_IN_PACKAGE}`]) {
      expect(await runOnce(join(cache, path), [1, 2])).toEqual([11, 22]);
    }
  });

  test('that links to itself is not searched for ever', async () => {
    const folder = write({});
    ['a', 'b', 'c'].forEach((name) => symlinkSync(folder, join(folder, name)));
    await expectError(loadModel(folder), 'source', /no Core ML model/);
  });

  test('may have been through a Windows editor', async () => {
    const edited = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const model = write({ ...files, 'model.mil': edited(files['model.mil']) });
    await expectDense(model, SIZE);
    await expectDense(join(model, 'model.mil'), SIZE);
    const manifest = edited(packaged()['Manifest.json']);
    expect(await runOnce(write({ ...packaged(), 'Manifest.json': manifest }), [1, 2])).toEqual([11, 22]);
  });
});
