import { createVocoder, readMel } from 'milrun/audio';
import { convVocoder, hummingVocoder, largestDifference, npyFile, seededMel, steadyMel } from '../support/audio.js';
import { dense } from '../support/models.js';
import { expectError, load, write } from './support.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((vocoder) => vocoder.dispose())));

async function open(files, options) {
  opened.push(await createVocoder(write(files), options));
  return opened.at(-1);
}

async function gather(stream) {
  const pieces = [];
  for await (const { samples } of stream) {
    pieces.push(samples);
  }
  return { pieces, samples: new Float32Array(await new Blob(pieces).arrayBuffer()) };
}

describe('a convolutional vocoder', () => {
  test.each([
    ['any length', {}, [1, 7, 128, 129, 1003]],
    ['frames first', { timeFirst: true }, [80, 300]],
    ['up to 100 frames', { least: 10, most: 100 }, [10, 101, 333]],
    ['a fixed length', { least: 120, most: 120 }, [120, 121, 250]],
    ['listed lengths', { listed: [50, 150, 400] }, [50, 151, 399, 700]],
  ])('that takes %s gives the one-piece result from chunks', async (_, form, lengths) => {
    const whole = await load(convVocoder());
    const vocoder = await open(convVocoder(form), { preset: 'hifigan' });
    for (const frames of lengths) {
      const mel = seededMel(frames);
      const { audio } = await whole.run({ mel: { data: mel.data, shape: [1, 80, frames] } });
      for (const { samples } of [await vocoder.vocode(mel), await gather(vocoder.stream(mel))]) {
        expect(samples).toHaveLength(256 * frames);
        expect(largestDifference(samples, audio.data)).toBeLessThan(1e-4);
      }
    }
  });

  test('streams a short piece first, and makes the next only when it is wanted', async () => {
    const vocoder = await open(convVocoder({ preset: 'speecht5' }));
    const controller = new AbortController();
    const reports = [];
    const stream = vocoder.stream(seededMel(960), { signal: controller.signal, onProgress: (p) => reports.push(p) });
    const { samples, sampleRate } = (await stream.next()).value;
    expect([samples.length / 256, sampleRate, reports]).toEqual([96, 16000, [{ stage: 'vocode', fraction: 0.1 }]]);
    controller.abort('enough');
    await expect(stream.next()).rejects.toBe('enough');
  });
});

describe('HiFT', () => {
  /** How much of the pitch there is in some whole periods from `start`, as cosine and sine. */
  function hum(samples, pitch, start, periods) {
    const length = Math.round((periods * 24000) / pitch);
    const part = (wave) =>
      samples
        .subarray(start, start + length)
        .reduce((sum, value, at) => sum + value * wave((2 * Math.PI * pitch * (start + at)) / 24000), 0);
    return [part(Math.cos) / length, part(Math.sin) / length];
  }

  test.each([1, 9, 10, 128, 129, 133, 1001, 1009])('gives 480 samples for each of %i frames', async (frames) => {
    const vocoder = await open(hummingVocoder());
    const mel = steadyMel(frames, 150);
    for (const { samples } of [await vocoder.vocode(mel), await gather(vocoder.stream(mel))]) {
      expect([samples.length, samples[0], samples.at(-1)]).toEqual([480 * frames, 0, 0]);
      expect(samples.subarray(120, -120).every((sample) => sample > 0.29 && sample < 0.47)).toBe(true);
    }
  });

  test.each([96, 123, 217])('has no click or dip at a seam, at %i Hz', async (pitch) => {
    const { pieces, samples } = await gather((await open(hummingVocoder())).stream(steadyMel(700, pitch)));
    expect(pieces.length).toBeGreaterThan(3);
    const inner = samples.subarray(120, -120);
    const largestStep = (part) => largestDifference(part.subarray(1), part);
    expect(largestStep(inner)).toBeLessThan(1.05 * largestStep(inner.subarray(0, 24000)));
    const levels = Array.from({ length: inner.length / 240 - 2 }, (_, at) =>
      Math.hypot(...hum(inner, pitch, 240 * at, 1)),
    );
    expect(Math.min(...levels) / Math.max(...levels)).toBeGreaterThan(0.9);
  });

  test('keeps its phase to the end of 20 s', async () => {
    const { samples } = await (await open(hummingVocoder())).vocode(steadyMel(1000, 217));
    const [early, late] = [1, 18].map((second) => hum(samples, 217, 24000 * second, 217));
    expect(Math.hypot(...early)).toBeGreaterThan(0.03);
    expect(largestDifference(early, late)).toBeLessThan(0.001);
  });
});

describe('presets', () => {
  test('come from the signature or the metadata, and are otherwise asked for', async () => {
    expect(await open(hummingVocoder())).toMatchObject({ preset: 'hift', sampleRate: 24000, hop: 480 });
    expect(await open(convVocoder({ preset: 'hifigan' }))).toMatchObject({ sampleRate: 22050, hop: 256 });
    await expectError(open(convVocoder()), 'invalid-input', /choose a preset: hift .*hifigan .*speecht5/);
    await expectError(open(convVocoder(), { preset: 'wavenet' }), 'invalid-input', /no preset "wavenet"/);
    await expectError(open(hummingVocoder(), { preset: 'hifigan' }), 'invalid-input', /this model's is "hift"/);
    await expectError(open(dense(4)), 'invalid-input', /vocoder must take a mel of 80 bands/);
    const wrongHop = await open(convVocoder({ hop: 200 }), { preset: 'hifigan' });
    await expectError(wrongHop.vocode(seededMel(5)), 'invalid-input', /1000 samples of 5 frames.*256 samples a frame/);
  });

  // From librosa 0.11, and for speecht5 from transformers' SpeechT5FeatureExtractor.
  test.each([
    ['hift', 8, [0.7988, -0.1951, -4.4831, -0.4557, 0.5531, -5.0877]],
    ['hifigan', 15, [0.1839, -0.1298, 0.1154, -10.1137, 0.115, -7.6951]],
    ['speecht5', 16, [0.3605, 0.2015, -0.5651, -4.3584, -1.181, -3.6452]],
  ])('%s gives the published mel of a sweep', async (preset, frames, expected) => {
    const vocoder = await open(convVocoder(), { preset });
    const samples = Float32Array.from(
      { length: 4000 },
      (_, n) => 0.5 * Math.sin(n * n * 3e-4) + 0.05 * Math.sin(n * 1.7),
    );
    const { data, shape } = await vocoder.mel({ samples, sampleRate: vocoder.sampleRate });
    expect(shape).toEqual([80, frames]);
    const picked = [0, 10 * frames + 1, 40 * frames + 3, 66 * frames + 5, 80 * frames - 1].map((at) => data[at]);
    const mean = data.reduce((sum, value) => sum + value) / data.length;
    expect(largestDifference([...picked, mean], expected)).toBeLessThan(2e-3);
  });

  test('resample the audio, and refuse too little of it', async () => {
    const vocoder = await open(hummingVocoder());
    expect((await vocoder.mel({ samples: new Float32Array(44100), sampleRate: 44100 })).shape).toEqual([80, 50]);
    await expectError(vocoder.mel({ samples: new Float32Array(479), sampleRate: 24000 }), 'invalid-input', /too short/);
  });
});

describe('a .npy mel', () => {
  const expected = { data: Float32Array.from({ length: 160 }, (_, at) => [-1.5, 2 ** -24, 6][at % 3]), shape: [80, 2] };
  const halves = Uint16Array.from(expected.data, (_, at) => [0xbe00, 1, 0x4600][at % 3]);
  const columns = expected.data.map((_, at) => expected.data[2 * (at % 80) + Math.floor(at / 80)]);

  test.each([
    ['float16', npyFile(halves, '<f2', '(80, 2)')],
    ['float32 in a batch', npyFile(expected.data, '<f4', '(1, 80, 2)')],
    ['big-endian', npyFile(Buffer.from(expected.data.slice().buffer).swap32(), '>f4', '(80L, 2L)')],
    ['float64 in Fortran order', npyFile(Float64Array.from(columns), '<f8', '(80, 2)', true)],
  ])('may be %s', async (_, file) => expect(await readMel(file)).toEqual(expected));

  test.each([
    [npyFile(expected.data, '<f4', '(2, 80)'), /shape \[2, 80\], but a mel is \[80, frames\]; transpose it/],
    [npyFile(expected.data, '<f4', '(2, 80, 1)'), /shape \[2, 80, 1\]/],
    [npyFile(expected.data, '<f4', '(80,)'), /shape \[80\]/],
    [npyFile(expected.data, '<f4', '(80, 0)'), /no frames/],
    [npyFile(expected.data.with(7, NaN), '<f4', '(80, 2)'), /NaN in band 3 of frame 1/],
    [npyFile(halves.with(0, 0xfc00), '<f2', '(80, 2)'), /-Infinity in band 0/],
    [npyFile(halves, '<i2', '(80, 2)'), /holds int16/],
    [npyFile(halves, '<c8', '(80, 2)'), /the type <c8/],
    [npyFile(halves, '|O', '(80, 2)'), /Python objects/],
    [npyFile(halves, '<f4', '(80, 99999999999)'), /cut short/],
    [npyFile(halves, '<f2', '(80, 2)').subarray(0, 40), /incomplete .npy header/],
    [Buffer.from('PK\x03\x04'), /zip archive/],
  ])('is refused for its cause %#', (file, message) => expectError(readMel(file), 'invalid-input', message));
});
