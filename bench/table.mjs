// Markdown tables, printed a row at a time.

/** @param {number} value */
export const rounded = (value) => Number(value.toPrecision(3));
/** @param {(string | number)[]} cells */
export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

/** @param {string[]} titles */
export function printHead(titles) {
  console.log();
  printRow(titles);
  printRow(titles.map(() => '---'));
}
