import { type Inputs, inspectModel, loadModel, type Model, type ModelFunction } from 'milrun';
import { BackendSwitch, describeBackend } from '../shared/backend.js';
import { button, field, select } from '../shared/controls.js';
import { card, fill, h, icon, mount, placeholder, toolCard } from '../shared/dom.js';
import { acceptDrops } from '../shared/drop.js';
import { formatMilliseconds } from '../shared/format.js';
import { Loaded } from '../shared/loaded.js';
import { ModelPicker, type NamedModel, readCatalog } from '../shared/model-picker.js';
import { Status, type Task } from '../shared/status.js';
import { InputEditor } from './input-editor.js';
import { outputView } from './output-view.js';
import { contents, overview } from './report.js';
import { timeChart } from './time-chart.js';

const HUB_PAGE = /^https:\/\/huggingface\.co\/([^/?#]+\/[^/?#]+)(?:\/(?:tree|blob|resolve)\/([^/?#]+))?([^?#]*)/;

const status = new Status();
const model = new Loaded<Model>();
const empty = placeholder('No model yet', 'Drop one anywhere on this page, or type its path on the hub.');
const report = h('div', 'stack', empty);
const results = h('div', 'stack');
const inputList = h('div', 'stack');
const runControls = h('div', 'contents');
let editors: InputEditor[] = [];

const picker = new ModelPicker({ label: 'Model', catalog: await readCatalog(), none: 'None chosen', onChange: open });
const backend = new BackendSwitch(() => {
  if (results.hasChildNodes()) {
    runControls.querySelector<HTMLElement>('.primary')?.click();
  }
});

/** Takes a path with or without "hf:", the address of a folder's page on the hub, or any other URL. */
function toSource(typed: string): string {
  const [, repository, revision, path = ''] = HUB_PAGE.exec(typed) ?? [];
  if (repository) {
    return `hf:${repository}${revision ? `@${revision}` : ''}${decodeURI(path)}`;
  }
  return /^(hf:|https?:\/\/)/.test(typed) ? typed : `hf:${typed}`;
}

function hubForm(): HTMLElement {
  const path = h('input', { placeholder: 'owner/repo/Model.mlmodelc', required: true, spellcheck: false });
  const form = h('form', 'row', field('Hub path or URL', path), h('button', '', 'Open'));
  form.onsubmit = (event) => {
    event.preventDefault();
    picker.choose({ name: path.value.trim(), source: toSource(path.value.trim()) });
  };
  return form;
}

function open(): void {
  const chosen = picker.model;
  editors = [];
  fill(report, [empty]);
  fill(results, []);
  fill(runControls, []);
  status.run(async ({ signal, step }) => {
    await model.release();
    if (!chosen) {
      return;
    }
    step(`Reading ${chosen.name}`);
    const inspection = await inspectModel(chosen.source, { signal });
    signal.throwIfAborted();
    fill(report, [overview(chosen.name, inspection), contents(inspection)]);
    if (inspection.unsupported.length === 0) {
      offerRun(chosen, inspection.functions, inspection.function);
    }
  });
}

function offerRun(chosen: NamedModel, functions: readonly ModelFunction[], first: string): void {
  const showInputs = (name: string): void => {
    const inputs = functions.find((each) => each.name === name)?.inputs ?? [];
    editors = inputs.map((feature) => new InputEditor(feature, status.fail.bind(status)));
    fill(
      inputList,
      editors.map(({ element }) => element),
    );
  };
  const functionName = select(
    functions.map(({ name }) => [name, name]),
    showInputs,
  );
  showInputs((functionName.value = first));
  const start = (): void => {
    status.run((task) => run(chosen, functionName.value, task));
  };
  const hint = h('small', '', 'A file may be a .npy array, a picture or a sound.');
  const functionField = functions.length > 1 && field('Function', functionName);
  fill(runControls, [card('Run it', functionField, inputList, hint, backend.field, button('Run', start, 'primary'))]);
}

async function run({ source }: NamedModel, name: string, { signal, step, reportLoading }: Task): Promise<void> {
  step('Reading the inputs');
  const entries = editors.map(async (editor) => [editor.feature.name, await editor.read(signal)] as const);
  const inputs: Inputs = Object.fromEntries(await Promise.all(entries));
  step('Loading the model');
  const options = { function: name, backend: backend.value };
  const load = (): Promise<Model> => loadModel(source, { ...options, signal, onProgress: reportLoading });
  await model.use([source, ...Object.values(options)], load, async (loaded) => {
    step('Running');
    const state = loaded.states.length > 0 ? await loaded.createState() : undefined;
    try {
      const began = performance.now();
      const outputs = await loaded.run(inputs, { signal, state });
      const took = `Took ${formatMilliseconds(performance.now() - began)} on ${describeBackend(loaded)}`;
      signal.throwIfAborted();
      const views = Object.entries(outputs).map(([output, tensor]) => outputView(output, tensor));
      fill(results, [toolCard('Outputs', [h('p', 'muted', took)], ...views)]);
      results.firstElementChild?.scrollIntoView({ block: 'nearest' });
      step('Timing each step');
      await state?.reset();
      const profile = await loaded.profile(inputs, { signal, state });
      signal.throwIfAborted();
      results.append(timeChart(profile));
    } finally {
      await state?.dispose();
    }
  });
}

acceptDrops(document.body, {
  onModel: picker.choose.bind(picker),
  onFile(file) {
    const editor = editors.find(({ feature }) => !feature.optional) ?? editors[0];
    if (editor) {
      editor.use(file);
    } else {
      picker.choose({ name: file.name, source: file });
    }
  },
});
const formats = h('small', '', '.mlpackage, .mlmodelc, or a zip of one');
const dropZone = h('div', 'drop-zone', icon('upload'), h('strong', '', 'Drop a model here'), formats);
mount([card('Open a model', dropZone, picker.element, hubForm()), runControls], [status.element, results, report]);
