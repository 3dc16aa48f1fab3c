// Prints text that a model may have written.

/** Control characters would let a name move the cursor, recolour the terminal or reorder the line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, undefined, 2).split('\n').map(printable).join('\n'));
}

/** A longer cell does not widen its column. */
const WIDEST_COLUMN = 48;

/** Indented lines under a title, or nothing if there are no rows. Cells that start with a digit go to the right. */
export function printTable(title: string, rows: readonly (readonly string[])[]): void {
  const cells = rows.map((row) => row.map(printable));
  const columns = (cells[0] ?? []).map((_, column) => ({
    width: cells.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)), 0),
    isNumber: column > 0 && cells.every((row) => /^\d[\d,.]*(%| \w+)?$/.test(row[column] ?? '')),
  }));
  const lines = cells.map((row) =>
    columns
      .map(({ width, isNumber }, column) => (row[column] ?? '')[isNumber ? 'padStart' : 'padEnd'](width))
      .join('  ')
      .trimEnd(),
  );
  if (lines.length > 0) {
    console.log([printable(title), ...lines].join('\n  '));
  }
}

export const formatShape = (shape: readonly (number | string)[]): string =>
  `[${shape.map((size) => (size === -1 ? '?' : size)).join(', ')}]`;

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${['B', 'kB', 'MB', 'GB'][power] ?? ''}`;
}

export const formatTime = (milliseconds: number): string => `${milliseconds.toFixed(milliseconds < 10 ? 3 : 1)} ms`;
