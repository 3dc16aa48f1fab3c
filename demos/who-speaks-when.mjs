// Prints who speaks when in ten seconds of speech. `npm start` exports the model and runs this.
import { readFile } from 'node:fs/promises';
import decodeWav from '@audio/decode-wav';
import { loadModel } from 'milrun';

/** The model's classes: the speakers that are active in a frame. */
const CLASSES = ['', 'A', 'B', 'C', 'AB', 'AC', 'BC'];
const LONGEST_PAUSE_SECONDS = 0.5;

const { channelData, sampleRate } = decodeWav(await readFile(new URL('conversation.wav', import.meta.url)));
const samples = channelData[0] ?? new Float32Array();
const seconds = samples.length / sampleRate;

const model = await loadModel(new URL('../models/segmenter/model.mlpackage', import.meta.url));
const started = performance.now();
const { logits } = await model.run({ input_values: { data: samples, shape: [1, 1, samples.length] } });
const elapsed = performance.now() - started;
await model.dispose();

const scores = [...(logits?.data ?? [])];
const frames = scores.length / CLASSES.length;

/** @type {{ speaker: string, start: number, end: number }[]} */
const turns = [];
for (let frame = 0; frame < frames; frame++) {
  const row = scores.slice(frame * CLASSES.length, (frame + 1) * CLASSES.length);
  const [start, end] = [(frame * seconds) / frames, ((frame + 1) * seconds) / frames];
  for (const speaker of CLASSES[row.indexOf(Math.max(...row))] ?? '') {
    const last = turns.findLast((turn) => turn.speaker === speaker);
    if (last && start - last.end < LONGEST_PAUSE_SECONDS) {
      last.end = end;
    } else {
      turns.push({ speaker, start, end });
    }
  }
}

const speakers = [...new Set(turns.map((turn) => turn.speaker))];
console.log(`demos/conversation.wav: ${seconds} s of speech, segmented in ${elapsed.toFixed(0)} ms\n`);
for (const { speaker, start, end } of turns) {
  const bar = ' '.repeat(Math.round(start * 5)).padEnd(Math.round(end * 5), '█');
  console.log(`${start.toFixed(1)} to ${end.toFixed(1)} s  Speaker ${speakers.indexOf(speaker) + 1}  ${bar}`);
}
