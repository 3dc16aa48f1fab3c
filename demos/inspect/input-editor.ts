import type { Feature, Input } from 'milrun';
import { field, fileButton, type Options, select } from '../shared/controls.js';
import { fill, h } from '../shared/dom.js';
import { acceptDrops } from '../shared/drop.js';
import { formatShape } from '../shared/format.js';
import { allowedShapes } from './report.js';
import {
  type FileKind,
  type Fill,
  filled,
  fromNpy,
  fromPicture,
  fromSound,
  kindOf,
  parseShape,
  PIXEL_SCALES,
} from './values.js';

const FILLS: Options<Fill> = [
  ['random', 'Random values'],
  ['zeros', 'Zeros'],
  ['ones', 'Ones'],
];
const SAMPLE_RATES = ['16000', '8000', '22050', '24000', '32000', '44100', '48000'];

const selectOf = (values: string[]): HTMLSelectElement => select(values.map((value) => [value, value]));

/** Where one input's values come from. */
export class InputEditor {
  readonly element: HTMLElement;
  readonly #source: HTMLSelectElement;
  readonly #shape: HTMLInputElement | HTMLSelectElement;
  readonly #pixelScale = selectOf(Object.keys(PIXEL_SCALES));
  readonly #sampleRate = selectOf(SAMPLE_RATES);
  readonly #settings = h('div', 'contents');
  readonly #fileOption = new Option('', 'file');
  #file: { file: File; kind: FileKind } | undefined;

  constructor(
    readonly feature: Feature,
    private readonly onError: (error: unknown) => void,
  ) {
    const { name, shape, shapes, optional } = feature;
    this.#source = select(
      [...(optional ? [['omit', 'Left out'] as const] : []), ...FILLS],
      this.#showSettings.bind(this),
    );
    this.#source.ariaLabel = `Values of ${name}`;
    this.#shape = shapes ? selectOf(shapes.map(formatShape)) : h('input', { title: allowedShapes(feature) });
    this.#shape.value = formatShape(shape.map((size) => (size < 0 ? 1 : size)));
    const pick = fileButton('Use a file', ([file]) => {
      if (file) {
        this.use(file);
      }
    });
    const source = h('div', 'row', field(name, this.#source), pick);
    this.element = h('div', { className: 'input', role: 'group', ariaLabel: name }, source, this.#settings);
    acceptDrops(this.element, { onFile: this.use.bind(this) });
    this.#showSettings();
  }

  use(file: File): void {
    kindOf(file).then((kind) => {
      this.#file = { file, kind };
      this.#fileOption.text = file.name;
      this.#source.add(this.#fileOption);
      this.#source.value = 'file';
      this.#showSettings();
    }, this.onError);
  }

  async read(signal: AbortSignal): Promise<Input | undefined> {
    try {
      return this.#source.value === 'omit' ? undefined : await this.#read(parseShape(this.#shape.value), signal);
    } catch (cause) {
      throw new Error(`input "${this.feature.name}": ${(cause as Error).message}`, { cause });
    }
  }

  get #chosen(): { file: File; kind: FileKind } | undefined {
    return this.#source.value === 'file' ? this.#file : undefined;
  }

  #read(shape: number[], signal: AbortSignal): Input | Promise<Input> {
    const chosen = this.#chosen;
    switch (chosen?.kind) {
      case 'npy':
        return fromNpy(this.feature, shape, chosen.file);
      case 'picture':
        return fromPicture(this.feature, shape, chosen.file, this.#pixelScale.value);
      case 'sound':
        return fromSound(this.feature, shape, chosen.file, { sampleRate: Number(this.#sampleRate.value), signal });
      case undefined:
        return filled(this.feature, shape, this.#source.value as Fill);
    }
  }

  #showSettings(): void {
    const { ranges, shapes, shape, kind } = this.feature;
    const isFlexible = Boolean(ranges ?? shapes) || shape.includes(-1);
    const fileKind = this.#chosen?.kind;
    fill(this.#settings, [
      isFlexible && fileKind !== 'npy' && field('Shape', this.#shape),
      fileKind === 'picture' && kind !== 'image' && field('Pixel values', this.#pixelScale),
      fileKind === 'sound' && field('Sample rate in Hz', this.#sampleRate),
    ]);
  }
}
