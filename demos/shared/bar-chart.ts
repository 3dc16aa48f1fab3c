import { type Child, h, styled } from './dom.js';

export interface Bar {
  readonly label: Child;
  readonly value: number;
  /** The value in words. */
  readonly text: string;
  readonly colour?: string;
}

/** A full bar stands for `full`, by default the largest value. */
export function barChart(label: string, bars: readonly Bar[], full?: number): HTMLElement {
  const scale = full ?? bars.reduce((most, { value }) => Math.max(most, value), 0);
  const rows = bars.map(({ label, value, text, colour = 'var(--accent)' }) => {
    const bar = styled(h('span', 'bar'), { size: value / (scale || 1), colour });
    return h('li', '', h('span', 'name', label), bar, h('span', 'value', text));
  });
  return h('ul', { className: 'bars', ariaLabel: label }, ...rows);
}
