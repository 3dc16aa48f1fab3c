/** A string always becomes text, never markup. */
export type Child = Node | string | false | undefined;

type Tag = keyof HTMLElementTagNameMap;
type Properties<Name extends Tag> = Partial<Omit<HTMLElementTagNameMap[Name], 'style' | 'innerHTML' | 'outerHTML'>>;

/** Makes an element. In place of its properties, a string is its class. */
export function h<Name extends Tag>(
  tag: Name,
  properties: Properties<Name> | string = '',
  ...children: Child[]
): HTMLElementTagNameMap[Name] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? properties && { className: properties } : properties);
  return fill(element, children);
}

export function fill<Parent extends Element>(parent: Parent, children: readonly Child[]): Parent {
  const fragment = new DocumentFragment();
  for (const child of children) {
    if (child) {
      fragment.append(child);
    }
  }
  parent.replaceChildren(fragment);
  return parent;
}

/** Sets custom properties, which the style sheets turn into positions, sizes and colours. */
export function styled<Target extends HTMLElement>(element: Target, values: Record<string, string | number>): Target {
  for (const [name, value] of Object.entries(values)) {
    element.style.setProperty(`--${name}`, String(value));
  }
  return element;
}

const ICONS = {
  download: 'M12 4v11m-5-5 5 5 5-5M5 20h14',
  microphone: 'M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0m-7 7v3',
  pause: 'M7 5h3v14H7zm7 0h3v14h-3z',
  play: 'M8 5v14l11-7z',
  stop: 'M6 6h12v12H6z',
  upload: 'M12 16V5m-5 5 5-5 5 5M5 20h14',
};

export function icon(name: keyof typeof ICONS): SVGElement {
  const namespace = 'http://www.w3.org/2000/svg';
  const [svg, path] = [document.createElementNS(namespace, 'svg'), document.createElementNS(namespace, 'path')];
  path.setAttribute('d', ICONS[name]);
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('class', `icon ${name}`);
  svg.ariaHidden = 'true';
  svg.append(path);
  return svg;
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return toolCard(title, [], ...children);
}

/** A card with controls beside its title. */
export function toolCard(title: string, tools: Child[], ...children: Child[]): HTMLElement {
  const header = h('header', '', h('h2', '', title), h('div', 'row', ...tools));
  return h('section', { className: 'card', ariaLabel: title }, header, ...children);
}

/** Labelled figures in a row. */
export function figures(entries: readonly (readonly [label: string, value: Child])[]): HTMLElement {
  return h('dl', 'figures', ...entries.map(([label, value]) => h('div', '', h('dt', '', label), h('dd', '', value))));
}

export function placeholder(title: string, text: string): HTMLElement {
  return h('div', 'placeholder', h('h2', '', title), h('p', '', text));
}

/** The frame of every demo, in a phone's order. On a wide screen the results stand beside the other two. */
export function mount(input: Child[], results: Child[], settings: Child[] = []): void {
  const parts = [h('div', 'stack', ...input), h('div', 'stack results', ...results), h('div', 'stack', ...settings)];
  document.querySelector('main')?.append(h('div', 'workspace', ...parts));
}
