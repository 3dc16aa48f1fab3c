import type { ModelSource } from 'milrun';
import { field, fileButton, select } from './controls.js';
import { h } from './dom.js';
import { acceptDrops } from './drop.js';

export interface NamedModel {
  readonly name: string;
  readonly source: ModelSource;
}

/** The models that the site offers. The pages work without any. */
export async function readCatalog(): Promise<NamedModel[]> {
  try {
    return (await (await fetch('models.json')).json()) as NamedModel[];
  } catch {
    return [];
  }
}

interface Options {
  label: string;
  catalog: readonly NamedModel[];
  /** What it means to choose no model. */
  none: string;
  /** At first, the first model with such a name is chosen. */
  suits?: RegExp;
  onChange: () => void;
}

/** One of the site's models, or one that is picked or dropped. */
export class ModelPicker {
  readonly element: HTMLElement;
  readonly #models: NamedModel[];
  readonly #select: HTMLSelectElement;
  readonly #onChange: () => void;

  constructor({ label, catalog, none, suits, onChange }: Options) {
    this.#models = [...catalog];
    this.#onChange = onChange;
    this.#select = select([['', none], ...catalog.map(({ name }) => [name, name] as const)], onChange);
    this.#select.selectedIndex = 1 + catalog.findIndex(({ name }) => suits?.test(name));
    const chooseFiles = (files: File[]): void => {
      const [first] = files;
      this.choose({ name: first?.webkitRelativePath.split('/')[0] || (first?.name ?? ''), source: files });
    };
    const own = h(
      'small',
      '',
      'Drop your own, or pick a ',
      fileButton('folder', chooseFiles, { className: 'link', folder: true }),
      ' or a ',
      fileButton('zip', chooseFiles, { className: 'link' }),
    );
    this.element = h('div', { className: 'picker', role: 'group', ariaLabel: label }, field(label, this.#select), own);
    acceptDrops(this.element, { onModel: this.choose.bind(this) });
  }

  get model(): NamedModel | undefined {
    return this.#models[this.#select.selectedIndex - 1];
  }

  /** It takes the place of an earlier one of the same name. */
  choose(model: NamedModel): void {
    const known = this.#models.findIndex(({ name }) => name === model.name);
    const index = known < 0 ? this.#models.length : known;
    this.#models[index] = model;
    this.#select.options[index + 1] = new Option(model.name);
    this.#select.selectedIndex = index + 1;
    this.#onChange();
  }
}
