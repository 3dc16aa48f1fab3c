import type { ProfileEntry } from 'milrun';
import { BACKEND_NAMES } from '../shared/backend.js';
import { barChart } from '../shared/bar-chart.js';
import { Choice } from '../shared/controls.js';
import { fill, h, toolCard } from '../shared/dom.js';
import { formatMilliseconds, formatShare } from '../shared/format.js';
import { sumOf } from './report.js';

const BARS_SHOWN = 10;
const GROUPINGS = [
  ['op', 'By op'],
  ['kernel', 'By kernel'],
  ['name', 'By step'],
] as const;

const timeOf = (entries: readonly ProfileEntry[]): number => sumOf(entries, ({ milliseconds }) => milliseconds);

export function timeChart(profile: readonly ProfileEntry[]): HTMLElement {
  const total = timeOf(profile);
  const usesGpu = profile.some(({ backend }) => backend !== 'cpu');
  const chart = h('div');

  function draw(key: (typeof GROUPINGS)[number][0]): void {
    const labelOf = (entry: ProfileEntry): string =>
      usesGpu ? `${entry[key]} (${BACKEND_NAMES[entry.backend]})` : entry[key];
    const groups = [...Map.groupBy(profile, labelOf)].sort(([, a], [, b]) => timeOf(b) - timeOf(a));
    const rest = groups.splice(BARS_SHOWN);
    if (rest.length > 0) {
      groups.push([`${rest.length} more`, rest.flatMap(([, entries]) => entries)]);
    }
    const bars = groups.map(([label, entries]) => {
      const value = timeOf(entries);
      const colour = entries.every(({ backend }) => backend === 'webgpu') ? 'var(--series-2)' : undefined;
      const text = `${formatMilliseconds(value)} · ${formatShare(value / (total || 1))}`;
      return { label: h('code', '', label), value, text, colour };
    });
    fill(chart, [barChart('Time', bars)]);
  }

  draw('op');
  return toolCard('Where the time went', [new Choice('Group the time', GROUPINGS, 'op', draw).element], chart);
}
