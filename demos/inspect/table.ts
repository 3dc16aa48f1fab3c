import { type Child, h } from '../shared/dom.js';

/** It scrolls by itself where it does not fit, so it takes the keyboard's focus. */
export function table(label: string, headings: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const head = h('thead', '', h('tr', '', ...headings.map((heading) => h('th', { scope: 'col' }, heading))));
  const body = h('tbody');
  for (const cells of rows) {
    body.append(h('tr', '', ...cells.map((cell) => h('td', '', cell))));
  }
  return h('div', { className: 'table', role: 'group', ariaLabel: label, tabIndex: 0 }, h('table', '', head, body));
}
