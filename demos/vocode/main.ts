import { createVocoder, PRESET_NAMES, readMelOrAudio, type Vocoder } from 'milrun/audio';
import { audioInput, type Recording, recordingOf } from '../shared/audio-input.js';
import { BackendSwitch } from '../shared/backend.js';
import { field, select } from '../shared/controls.js';
import { card, fill, h, mount, placeholder } from '../shared/dom.js';
import { acceptDrops } from '../shared/drop.js';
import { Loaded } from '../shared/loaded.js';
import { ModelPicker, readCatalog } from '../shared/model-picker.js';
import { Status, type Task } from '../shared/status.js';
import { Result } from './result.js';

const status = new Status();
const vocoder = new Loaded<Vocoder>();
const output = h(
  'div',
  '',
  placeholder('Nothing to play yet', 'Drop speech or a mel anywhere on this page, or try the sample.'),
);
let input: Recording | undefined;
let result: Result | undefined;

const picker = new ModelPicker({
  label: 'Vocoder',
  catalog: await readCatalog(),
  none: 'None chosen',
  suits: /hifi|hift|vocod/i,
  onChange: start,
});
const preset = select([['', 'As the model says'], ...PRESET_NAMES.map((name) => [name, name] as const)], start);
const backend = new BackendSwitch(start);
const noVocoder = h(
  'section',
  { className: 'card', ariaLabel: 'No vocoder', hidden: picker.model !== undefined },
  h('h2', '', 'This page needs a vocoder'),
  h('p', '', 'Drop one here, or export HiFi-GAN with this command in the milrun repository:'),
  h('pre', '', h('code', '', 'npm run export -- hifigan')),
  h('small', '', 'The pages include it the next time that they are started or built.'),
);

function open(chosen: Recording): void {
  input = chosen;
  start();
}

function start(): void {
  noVocoder.hidden = picker.model !== undefined;
  const [chosen, source] = [input, picker.model?.source];
  if (!chosen) {
    return;
  }
  status.run(async (task) => {
    if (!source) {
      throw new Error(`choose a vocoder first. ${chosen.name} will start as soon as there is one.`);
    }
    const options = { preset: PRESET_NAMES.find((name) => name === preset.value), backend: backend.value };
    task.step('Loading the vocoder');
    await vocoder.use(
      [source, ...Object.values(options)],
      () => createVocoder(source, { ...options, signal: task.signal, onProgress: task.reportLoading }),
      (loaded) => vocode(chosen, loaded, task),
    );
  });
}

async function vocode({ name, source }: Recording, loaded: Vocoder, { signal, step, report }: Task): Promise<void> {
  step(`Reading ${name}`);
  const read = await readMelOrAudio(source, { sampleRate: loaded.sampleRate, signal });
  const [mel, original] = 'shape' in read ? [read] : [await loaded.mel(read, { signal }), read];
  signal.throwIfAborted();
  result?.player.close();
  const shown = (result = new Result(name, loaded, mel, original));
  fill(output, [shown.element]);
  signal.addEventListener('abort', () => {
    shown.player.pause();
  });

  step('Making audio');
  report(0);
  let last = performance.now();
  for await (const piece of loaded.stream(mel, { signal })) {
    shown.append(piece, (performance.now() - last) / 1000);
    last = performance.now();
    report(shown.output.ready / shown.output.samples.length);
  }
  step('Drawing the result');
  shown.finish(await loaded.mel(shown.output, { signal }));
}

acceptDrops(document.body, {
  onModel: picker.choose.bind(picker),
  onFile: (file) => {
    open(recordingOf(file));
  },
});
mount(
  [
    audioInput({
      title: 'Input',
      invitation: 'Drop speech or a mel here',
      formats: 'Audio, or a .npy of 80 × frames',
      onRecording: open,
      onError: status.fail.bind(status),
    }),
  ],
  [status.element, noVocoder, output],
  [card('Settings', picker.element, field('Mel preset', preset), backend.field)],
);
