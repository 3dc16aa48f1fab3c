// One small app, built and served in each usual way, in Chromium and Firefox.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createVocoder, readAudio } from '../../dist/audio-node.js';
import { ISOLATION } from '../browser/support.js';
import { convVocoder } from '../support/audio.js';
import { serveHub } from '../support/hub.js';
import { dense, denseCase } from '../support/models.js';
import { serve } from '../support/server.js';
import { finderZip, inFolder } from '../support/zip.js';
import { BROWSERS, serveControl } from './browsers.js';
import { checkout, installed, project, run, tool, writeToProject } from './project.js';

/** Large enough to start a thread. */
const SIZE = 520;
const { y } = denseCase(SIZE, 1);
const app = join(checkout, 'tests/install/app');
const readApp = (name) => readFileSync(join(app, name), 'utf8');
const assets = writeToProject(
  {
    ...inFolder('dense.mlmodelc', dense(SIZE)),
    ...inFolder('vocoder.mlmodelc', convVocoder()),
    'dense.zip': finderZip('dense.mlmodelc', dense(SIZE)),
    'sweep.flac': readFileSync(join(checkout, 'tests/package/audio/sweep.flac')),
    'icon.svg': '<svg xmlns="http://www.w3.org/2000/svg"/>',
  },
  'public',
);
cpSync(app, project, { recursive: true });

/** Text that only the code for each optional part holds. */
const PARTS = { zip: 'DecompressionStream', hub: '/api/models/', gpu: '@compute', audio: 'speecht5' };

let hub;
let expectedAudio;
let control;
beforeAll(async () => {
  hub = await serveHub();
  hub.push(dense(SIZE));
  hub.token = 'hf_secret';
  const vocoder = await createVocoder(join(assets, 'vocoder.mlmodelc'), { preset: 'hifigan' });
  const { samples } = await vocoder.vocode(await vocoder.mel(await readAudio(join(assets, 'sweep.flac'))));
  expectedAudio = [...samples.subarray(1000, 1008)].map((sample) => expect.closeTo(sample, 4));
  await vocoder.dispose();
  control = await serveControl();
});
afterAll(() => [hub, control].forEach((each) => each.close()));

/** Serves a built folder under a strict policy. `fetched` gives the paths of the files that have been asked for. */
async function serveSite(folder, { isolated = true, cdn } = {}) {
  cpSync(assets, folder, { recursive: true });
  const other = cdn?.url ?? '';
  const policy =
    `default-src 'none'; img-src 'self'; script-src 'self' 'wasm-unsafe-eval' ${other}; ` +
    `worker-src 'self' ${cdn ? `blob: ${other}` : ''}; connect-src 'self' ${other} ${control.url} ${hub.url} ${hub.storeUrl}`;
  const headers = { ...(isolated && ISOLATION), 'Content-Security-Policy': policy };
  const server = await serve({ '/': folder }, { headers });
  const fetched = () => [
    ...server.requests.splice(0).map((path) => join(folder, path)),
    ...(cdn?.requests.splice(0) ?? []).map((path) => join(installed, path)),
  ];
  return { url: server.url, isolated, fetched, close: () => [server, cdn].forEach((each) => each?.close()) };
}

/** The app with its imports spelled out, as one who has no bundler would write it. */
function withoutBundler(name, base) {
  const rewrite = (file) =>
    readApp(file).replace("'milrun'", `'${base}/dist/browser.js'`).replace("'milrun/audio'", `'${base}/dist/audio.js'`);
  const files = readdirSync(app).map((file) => [file, rewrite(file)]);
  return writeToProject(Object.fromEntries(files), name);
}

function sameOrigin(isolated) {
  const folder = withoutBundler(`plain-${isolated}`, '/milrun');
  cpSync(installed, join(folder, 'milrun'), { recursive: true });
  return serveSite(folder, { isolated });
}

async function viteBuild(name, config) {
  writeToProject({ [`${name}.js`]: `export default ${JSON.stringify(config)};` });
  const env = { ...process.env, NODE_ENV: 'production' };
  await run(tool('vite'), ['build', '--config', `${name}.js`, '--outDir', name], { env });
  return serveSite(join(project, name));
}

const SETUPS = {
  'a module script': () => sameOrigin(true),
  'a module script without isolation': () => sameOrigin(false),
  async 'a module script from another origin'() {
    const cdn = await serve({ '/': installed }, { headers: { 'Access-Control-Allow-Origin': '*' } });
    return serveSite(withoutBundler('cdn', cdn.url), { cdn });
  },
  // By default Vite puts all that a worker might import into one file.
  'a Vite build': async () => ({ ...(await viteBuild('vite', {})), alwaysLoaded: ['zip', 'hub', 'gpu'] }),
  'a Vite build with module workers': () => viteBuild('vite-es', { worker: { format: 'es' } }),
  async 'a webpack build'() {
    const script = `
      const config = { mode: 'production', entry: './main.js', output: { path: process.cwd() + '/webpack' } };
      require(${JSON.stringify(join(checkout, 'tests/install/node_modules/webpack'))})(config, (error, stats) => {
        const { errors, warnings } = stats.toJson();
        console.log(JSON.stringify([...errors, ...warnings].map(({ message }) => message)));
      });`;
    const complaints = JSON.parse(await run(process.execPath, ['--input-type=commonjs', '-e', script]));
    // Its advice on sizes applies to any wasm file.
    expect(complaints.filter((message) => !/^(asset size limit|webpack performance)/.test(message))).toEqual([]);
    return serveSite(writeToProject({ 'index.html': readApp('index.html') }, 'webpack'));
  },
  async "Vite's dev server"() {
    writeToProject({ 'headers.config.js': `export default { server: { headers: ${JSON.stringify(ISOLATION)} } };` });
    const args = ['--config', 'headers.config.js', '--host', '127.0.0.1', '--port', '0'];
    const vite = spawn(tool('vite'), args, { cwd: project, env: { ...process.env, NO_COLOR: '1' } });
    let [output, url] = ['', undefined];
    while (!url) {
      output += await once(vite.stdout, 'data');
      url = /http:\/\/127\.0\.0\.1:\d+/.exec(output)?.[0];
    }
    vite.stdout.resume();
    return { url, isolated: true, close: () => (vite.kill(), once(vite, 'exit')) };
  },
};

describe.each(Object.keys(SETUPS))('%s', (setup) => {
  let site;
  let page;
  afterEach(() => page.close());
  beforeAll(async () => (site = await SETUPS[setup]()));
  afterAll(() => site.close());

  test.each(BROWSERS)('works in %s', async (name) => {
    site.fetched?.();
    page = await control.open(name, `${site.url}/index.html`);
    const { call, problems } = page;
    const result = { threads: site.isolated ? 2 : 1, y };

    expect(await call('twoModels')).toEqual([result, result]);
    expect(await call('inspect')).toEqual(['linear', 'relu']);
    if (site.fetched) {
      const fetched = site.fetched();
      expect(fetched.filter((path) => path.endsWith('.wasm'))).toHaveLength(1);
      const code = fetched.filter((path) => path.endsWith('.js') && existsSync(path)).map((path) => readFileSync(path));
      const loaded = Object.keys(PARTS).filter((part) => code.some((text) => text.includes(PARTS[part])));
      expect(loaded).toEqual(site.alwaysLoaded ?? []);
    }
    expect(await call('zip')).toEqual(result);
    expect(await call('hub', { endpoint: hub.url, token: hub.token })).toEqual(result);
    expect(await call('hub', { endpoint: hub.url, offline: true })).toEqual(result);
    expect(hub.log.filter(({ server, authorization }) => server === 'store' && authorization)).toEqual([]);
    expect(await call('ownWorker')).toEqual(result);
    expect(await call('audio')).toEqual(expectedAudio);
    expect(problems).toEqual([]);
    // Neither browser has a GPU here, which it takes the GPU code to find out.
    expect(await call('gpu')).toBe('unsupported');
  });
});
