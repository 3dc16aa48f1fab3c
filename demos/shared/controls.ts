import { type Child, h, icon } from './dom.js';

let radioGroups = 0;

export function button(label: string, onclick: () => void, className = ''): HTMLButtonElement {
  return h('button', { type: 'button', className, onclick }, label);
}

export function field(label: string, control: HTMLElement, ...more: Child[]): HTMLElement {
  control.ariaLabel ??= label;
  return h('label', 'field', h('span', '', label), control, ...more);
}

export type Options<Value extends string> = readonly (readonly [value: Value, label: string])[];

export function select(options: Options<string>, onChange: (value: string) => void = () => {}): HTMLSelectElement {
  const element = h('select', '', ...options.map(([value, label]) => new Option(label, value)));
  element.onchange = () => {
    onChange(element.value);
  };
  return element;
}

/** Radio buttons that look like one switch. */
export class Choice<Value extends string> {
  readonly element: HTMLElement;
  readonly #inputs = new Map<Value, HTMLInputElement>();

  constructor(
    label: string,
    options: Options<Value>,
    public value: Value,
    private readonly onChange: (value: Value) => void,
  ) {
    const name = `choice-${++radioGroups}`;
    const labels = options.map(([option, text]) => {
      const input = h('input', { type: 'radio', name, checked: option === value });
      input.onchange = () => {
        this.choose(option);
      };
      this.#inputs.set(option, input);
      return h('label', '', input, text);
    });
    this.element = h('div', { className: 'choice', role: 'radiogroup', ariaLabel: label }, ...labels);
  }

  choose(value: Value): void {
    this.value = value;
    for (const [option, input] of this.#inputs) {
      input.checked = option === value;
    }
    this.onChange(value);
  }
}

/** A button that opens the system's file dialog, and the hidden input behind it. */
export function fileButton(
  label: string,
  onFiles: (files: File[]) => void,
  { className = '', folder = false } = {},
): HTMLElement {
  const input = h('input', { type: 'file', hidden: true, webkitdirectory: folder });
  input.onchange = () => {
    const files = Array.from(input.files ?? []);
    // Otherwise choosing the same file again would be no change.
    input.value = '';
    if (files.length > 0) {
      onFiles(files);
    }
  };
  return h('span', 'contents', button(label, input.click.bind(input), className), input);
}

/** Long enough for any browser to have started saving. */
const DOWNLOAD_URL_LIFETIME_MS = 60_000;

export function downloadButton(label: string, name: string, contents: () => BlobPart): HTMLButtonElement {
  const element = button(label, () => {
    const href = URL.createObjectURL(new Blob([contents()], { type: 'application/octet-stream' }));
    h('a', { href, download: name }).click();
    setTimeout(() => {
      URL.revokeObjectURL(href);
    }, DOWNLOAD_URL_LIFETIME_MS);
  });
  element.ariaLabel = `Download ${label}`;
  element.prepend(icon('download'));
  return element;
}
