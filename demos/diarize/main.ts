import { inspectModel, MilrunError } from 'milrun';
import { createDiarizer, type Diarizer, readAudio, type SpeakerCount, type TaskProgress } from 'milrun/audio';
import { audioInput, type Recording, recordingOf } from '../shared/audio-input.js';
import { BackendSwitch, describeBackend } from '../shared/backend.js';
import { field, select } from '../shared/controls.js';
import { card, fill, h, mount, placeholder } from '../shared/dom.js';
import { acceptDrops } from '../shared/drop.js';
import { formatDuration } from '../shared/format.js';
import { Loaded } from '../shared/loaded.js';
import { type NamedModel, ModelPicker, readCatalog } from '../shared/model-picker.js';
import { Status, type Task } from '../shared/status.js';
import { Result } from './result.js';

const SAMPLE_RATE = 16000;
const MOST_SPEAKERS_OFFERED = 20;
const STAGES: Partial<Record<TaskProgress['stage'], string>> = {
  segment: 'Finding speech',
  embed: 'Comparing voices',
  cluster: 'Grouping speakers',
};

const status = new Status();
const diarizer = new Loaded<Diarizer>();
const output = h('div', '', placeholder('No recording yet', 'Drop one anywhere on this page, or try the sample.'));
let recording: Recording | undefined;
let shown: { recording: Recording; result: Result } | undefined;
/** Whether the speakers on show come from the present recording, models and backend. */
let isCurrent = false;

const catalog = await readCatalog();
const shared = { catalog, none: 'SpeakerKit, from the hub', onChange: start };
const segmenter = new ModelPicker({ ...shared, label: 'Segmenter', suits: /segment/i });
const embedder = new ModelPicker({
  ...shared,
  label: 'Embedder',
  suits: /embed(?!.*preproc)|cam(\+\+|plus)|wespeaker/i,
});
const backend = new BackendSwitch(start);
const counts = Array.from({ length: MOST_SPEAKERS_OFFERED }, (_, index) => [`${index + 1}`, `${index + 1}`] as const);
const count = select([['', 'Find out automatically'], ...counts], recount);

const speakerCount = (): SpeakerCount => (count.value ? { speakers: Number(count.value) } : {});

function open(chosen: Recording): void {
  recording = chosen;
  start();
}

function start(): void {
  isCurrent = false;
  if (recording) {
    status.run(diarize.bind(undefined, recording));
  }
}

function recount(): void {
  const result = shown?.result;
  const diarization = result?.diarization;
  if (!isCurrent || !diarization) {
    start();
    return;
  }
  status.run(async ({ signal, step }) => {
    step('Grouping speakers');
    const regrouped = await diarization.recluster(speakerCount());
    signal.throwIfAborted();
    result.show(regrouped);
  });
}

async function resultFor(chosen: Recording, { signal, step, report }: Task): Promise<Result> {
  if (shown?.recording !== chosen) {
    step(`Reading ${chosen.name}`);
    const onProgress = ({ fraction }: TaskProgress): void => {
      report(fraction);
    };
    const audio = await readAudio(chosen.source, { sampleRate: SAMPLE_RATE, signal, onProgress });
    shown?.result.player.close();
    shown = { recording: chosen, result: new Result(chosen.name, audio) };
    fill(output, [shown.result.element]);
  }
  return shown.result;
}

/** The library's own advice on a failed download is about flags and options, which a page does not have. */
function explainDownload(error: unknown): never {
  if (
    error instanceof MilrunError &&
    error.message.startsWith('cannot load the default') &&
    error.cause instanceof Error &&
    error.code === 'source'
  ) {
    const advice = 'Choose or drop a segmenter and an embedder under Settings, or try again.';
    throw new Error(`SpeakerKit could not be downloaded: ${error.cause.message}.\n${advice}`, { cause: error });
  }
  throw error;
}

async function diarize(chosen: Recording, task: Task): Promise<void> {
  const { signal, step, report, reportLoading } = task;
  const result = await resultFor(chosen, task);
  const options = { segmenter: segmenter.model?.source, embedder: embedder.model?.source, backend: backend.value };
  step('Loading the models');
  const load = (): Promise<Diarizer> =>
    createDiarizer({ ...options, signal, onProgress: reportLoading }).catch(explainDownload);
  await diarizer.use(Object.values(options), load, async (loaded) => {
    step('Finding speech');
    const began = performance.now();
    const onProgress = ({ stage, fraction }: TaskProgress): void => {
      report(fraction, STAGES[stage]);
    };
    const diarization = await loaded.analyze(result.audio, { ...speakerCount(), signal, onProgress });
    signal.throwIfAborted();
    const seconds = (performance.now() - began) / 1000;
    result.show(diarization, `Took ${formatDuration(seconds)} on ${describeBackend(loaded)}`);
    isCurrent = true;
  });
}

/** Of the two, only a segmenter takes seconds of raw samples. */
async function placeModel(model: NamedModel): Promise<void> {
  const inputs = (await inspectModel(model.source)).functions.flatMap((each) => each.inputs);
  const takesSamples = inputs.some(({ shape }) => shape.some((size) => size >= SAMPLE_RATE));
  (takesSamples ? segmenter : embedder).choose(model);
}

const onError = status.fail.bind(status);
acceptDrops(document.body, {
  onModel: (model) => void placeModel(model).catch(onError),
  onFile: (file) => {
    open(recordingOf(file));
  },
});
mount(
  [
    audioInput({
      title: 'Recording',
      invitation: 'Drop a recording here',
      formats: 'WAV, FLAC, MP3, Opus and more',
      onRecording: open,
      onError,
    }),
  ],
  [status.element, output],
  [card('Settings', field('Number of speakers', count), segmenter.element, embedder.element, backend.field)],
);
