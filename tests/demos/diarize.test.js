import { createDiarizer, readAudio, toRttm, toWav } from 'milrun/audio';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ensureModel } from '../../scripts/lib/python.mjs';
import { expectTurns, toneEmbedder, toneSegmenter, voices } from '../support/audio.js';
import { scratchFolder } from '../support/models.js';
import {
  button,
  coloursIn,
  download,
  drop,
  errorText,
  expectToFitAPhone,
  idle,
  MARKUP,
  pick,
  playedBy,
  region,
  useDemos,
} from './support.js';

const TURNS = [
  [0, 1, 7],
  [1, 6, 12],
  [0, 13, 16],
  [2, 17, 22],
];
const { root, write } = scratchFolder();
const segmenter = join(root, 'models/segmenter.mlpackage');
cpSync(join(ensureModel('segmenter'), 'model.mlpackage'), segmenter, { recursive: true });
const embedder = write(toneEmbedder(), 'models/embedder.mlmodelc');
write(toneSegmenter(), 'models/tones.mlmodelc');
const talk = voices(23, TURNS);
const hourOfSilence = { samples: new Float32Array(3600 * 16000), sampleRate: 16000 };
write({ 'talk.wav': toWav(talk), 'long.wav': toWav(hourOfSilence), 'notes.txt': 'Not a sound at all.' }, 'files');
const file = (name) => join(root, 'files', name);
const open = useDemos(root);

const speakersOf = (page) => region(page, 'Speakers').getByRole('textbox');
const samplesIn = (slices) => slices.reduce((sum, { length }) => sum + length, 0);
const turnsOf = async (page) => JSON.parse((await download(page, 'JSON')).bytes).turns;

async function openWithTalk() {
  const page = await open('diarize.html');
  await page.getByRole('combobox', { name: 'Segmenter' }).selectOption('tones.mlmodelc');
  await drop(page, [file('talk.wav')]);
  await region(page, 'Speakers').waitFor();
  return page;
}

test("gives the library's turns for the sample with pyannote's segmenter, by keyboard alone", async () => {
  const diarizer = await createDiarizer({ segmenter, embedder });
  const turns = await diarizer.diarize(await readAudio('demos/conversation.wav')).finally(() => diarizer.dispose());
  expect(turns.length).toBeGreaterThan(1);

  const page = await open('diarize.html');
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(30);
      await page.keyboard.press('Tab');
    }
  };
  await tabTo(button(page, 'Use the sample'));
  await page.keyboard.press('Enter');
  await region(page, 'Speakers').waitFor();
  await tabTo(page.locator('.turn').first());
  const slices = await playedBy(page, () => page.keyboard.press('Enter'));
  expect(samplesIn(slices)).toBe(Math.round(16000 * (turns[0].end - turns[0].start)));

  const { name, bytes } = await download(page, 'RTTM');
  expect([name, `${bytes}`]).toEqual(['conversation.rttm', toRttm(turns, { file: 'conversation' })]);
});

test('shows lanes and talk times, and plays exactly the turn that is clicked', async () => {
  const page = await openWithTalk();
  const turns = await turnsOf(page);
  expectTurns(turns, TURNS);
  expect(await page.locator('.track').evaluateAll((lanes) => lanes.map((lane) => lane.children.length))).toEqual([
    2, 1, 1,
  ]);
  const times = await page.getByRole('list', { name: 'Talk time' }).locator('.value').allTextContents();
  expect(times.map(parseFloat)).toEqual([9, 6, 5].map((seconds) => expect.closeTo(seconds, 0)));

  const [first, second] = await page.locator('.turn').all();
  await first.press('ArrowRight');
  expect(await second.evaluate((element) => element === document.activeElement)).toBe(true);
  const slices = await playedBy(page, () => second.click(), 3);
  const [start, end] = [turns[2].start, turns[2].end].map((seconds) => Math.round(16000 * seconds));
  expect(samplesIn(slices)).toBe(end - start);
  expect(slices[0].head).toEqual(Array.from(talk.samples.subarray(start, start + 8), (x) => expect.closeTo(x, 3)));

  await page.getByRole('radio', { name: 'One at a time' }).check();
  const exclusive = await turnsOf(page);
  expect(exclusive[1].start).toBeGreaterThanOrEqual(exclusive[0].end);

  const light = await coloursIn(page.locator('.waveform'));
  const background = () =>
    page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/g).map(Number));
  expect(Math.min(...(await background()))).toBeGreaterThan(200);
  const redrawn = page.evaluateHandle(() => ({ done: new Promise((resolve) => (document.ontransitionend = resolve)) }));
  await redrawn.then(() => page.emulateMedia({ colorScheme: 'dark' }));
  await (await redrawn).evaluate(({ done }) => done.then(() => {}));
  expect(Math.max(...(await background()))).toBeLessThan(50);
  expect(await coloursIn(page.locator('.waveform'))).not.toEqual(light);
  await expectToFitAPhone(page);
});

test('keeps a name as text, in the downloads, and with its voice when the count changes', async () => {
  const page = await openWithTalk();
  await speakersOf(page).first().fill(MARKUP);
  expect(await page.locator('.lane-name').allTextContents()).toEqual([MARKUP, 'SPEAKER_01', 'SPEAKER_02']);
  expect(await page.locator('main img').count()).toBe(0);
  expect((await turnsOf(page))[0].speaker).toBe(MARKUP);

  await page.getByLabel('Number of speakers').selectOption('2');
  await speakersOf(page).nth(2).waitFor({ state: 'detached' });
  expect(await page.locator('.lane-name').allTextContents()).toEqual([MARKUP, 'SPEAKER_01']);
});

test('tells the time left, cancels, explains a bad file, and goes on with dropped models', async () => {
  const page = await open('diarize.html');
  await pick(page, button(page, 'Choose a file'), file('long.wav'));
  await page.locator('.busy', { hasText: /Finding speech.*about .* left/ }).waitFor();
  await button(page, 'Cancel').click();
  await page.getByText('Cancelled.').waitFor();
  expect(await region(page, 'Speakers').isVisible()).toBe(false);

  await drop(page, [file('notes.txt')]);
  expect(await errorText(page)).toMatch(/notes.txt.*not in a known audio/);

  await drop(page, [write(toneEmbedder(), 'first'), write(toneSegmenter(), 'second')]);
  await page.getByRole('combobox', { name: 'Embedder' }).getByText('first').waitFor({ state: 'attached' });
  await page.getByRole('combobox', { name: 'Segmenter' }).getByText('second').waitFor({ state: 'attached' });
  await drop(page, [file('talk.wav')]);
  expectTurns(await turnsOf(page), TURNS);
});

test('records from the microphone, and says so when it may not', async () => {
  const page = await open('diarize.html', { permissions: [] });
  await page.getByRole('combobox', { name: 'Segmenter' }).selectOption('tones.mlmodelc');
  await button(page, 'Record').click();
  expect(await errorText(page)).toMatch(/microphone/);

  await page.context().grantPermissions(['microphone']);
  await button(page, 'Record').click();
  await page.getByRole('button', { name: /^Stop 0:(?!00)/ }).click();
  await region(page, 'Speakers').waitFor();
  await idle(page);
  expect(await page.locator('.clock').textContent()).toMatch(/\/ 0:(?!00\.[0-4])/);
});

test('says what to do when the hub is out of reach', async () => {
  const page = await open('diarize.html');
  await page.context().route('https://huggingface.co/**', (route) => route.abort());
  await page.getByRole('combobox', { name: 'Embedder' }).selectOption('SpeakerKit, from the hub');
  await button(page, 'Use the sample').click();
  expect(await errorText(page)).toMatch(/SpeakerKit could not be downloaded.*under Settings/s);
});

test('finds the same turns on WebGPU', async () => {
  const page = await openWithTalk();
  await page.getByRole('radio', { name: 'WebGPU' }).check();
  await page.getByText(/Took .* on WebGPU/).waitFor();
  expectTurns(await turnsOf(page), TURNS);
});
