import { toWav } from 'milrun/audio';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expectTurns, hummingVocoder, toneEmbedder, toneSegmenter, voices } from '../support/audio.js';
import { scratchFolder } from '../support/models.js';
import { launchChromium, openPage } from './support.js';

const TURNS = [
  [0, 1, 7],
  [1, 6, 12],
];
const { write } = scratchFolder();
// The page's own thread cannot start WebAssembly, so whatever works there was computed in a worker.
const folder = write(
  {
    'index.html': '<script type="module" src="page.js"></script>',
    'page.js': `import * as audio from '/milrun/audio.js';
      window.audio = audio;
      WebAssembly.Instance = WebAssembly.instantiate = WebAssembly.instantiateStreaming = undefined;`,
    'talk.wav': toWav(voices(12, TURNS, 44100)),
  },
  'site',
);
write(toneSegmenter(), 'site/segmenter.mlmodelc');
write(toneEmbedder(), 'site/embedder.mlmodelc');
write(hummingVocoder(), 'site/vocoder.mlmodelc');
cpSync('tests/package/audio', join(folder, 'audio'), { recursive: true });

let browser;
beforeAll(async () => (browser = await launchChromium()));
afterAll(() => browser.close());

describe.each([true, false])('on a page with a strict policy, isolated: %s', (isolated) => {
  let site;
  const headers = { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
  beforeAll(async () => (site = await openPage(browser, folder, { isolated, headers })));
  afterEach(() => expect(site.problems).toEqual([]));
  afterAll(() => site.close());

  test('diarizes, and loads only the decoder that it needs', async () => {
    const turns = await site.page.evaluate(async () => {
      const { createDiarizer, readAudio } = globalThis.audio;
      const diarizer = await createDiarizer({ segmenter: 'segmenter.mlmodelc', embedder: 'embedder.mlmodelc' });
      return diarizer.diarize(await readAudio('talk.wav')).finally(() => diarizer.dispose());
    });
    expectTurns(turns, TURNS);
    expect(site.requests.flatMap((url) => /decode-[a-z3]+/.exec(url) ?? [])).toEqual(['decode-wav']);
  });

  test('streams a round trip through a vocoder', async () => {
    const lengths = await site.page.evaluate(async () => {
      const vocoder = await globalThis.audio.createVocoder('vocoder.mlmodelc');
      const pieces = await Array.fromAsync(
        vocoder.stream(await vocoder.mel(await globalThis.audio.readAudio('talk.wav'))),
      );
      await vocoder.dispose();
      return pieces.map(({ samples }) => samples.length);
    });
    expect(lengths.length).toBeGreaterThan(2);
    expect(lengths.reduce((sum, length) => sum + length)).toBe(12 * 24000);
  });

  test("decodes with the libraries and with the browser's own decoder", async () => {
    const results = await site.page.evaluate(() => {
      const summarize = ({ samples }) => [
        samples.length / 16000,
        Math.hypot(...samples) / Math.sqrt(samples.length / 2),
      ];
      const names = ['flac', 'mp3', 'opus', 'ogg', 'webm'].map((extension) => `audio/sweep.${extension}`);
      const read = (name) => globalThis.audio.readAudio(name, { sampleRate: 16000 });
      return Promise.all([...names, 'page.js'].map((name) => read(name).then(summarize, (error) => error.message)));
    });
    const sweep = [expect.closeTo(0.5, 1), expect.closeTo(0.25, 1)];
    expect(results).toEqual([...Array(5).fill(sweep), expect.stringMatching(/page.js: it is not in a known audio/)]);
  });
});
