import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, outputOf, root } from './shell.mjs';

/**
 * The project's files with these endings, committed or not, from the root.
 * @param {string[]} endings
 * @returns {string[]}
 */
export function sourceFiles(...endings) {
  const patterns = endings.map((ending) => `*${ending}`);
  const listing = outputOf('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard', ...patterns]);
  if (listing === undefined) {
    throw new Failure('Listing the source files needs git and a clone.');
  }
  return listing.split('\0').filter((path) => path !== '' && existsSync(join(root, path)));
}

export const cppFiles = () => sourceFiles('.h', '.cpp');
export const scriptFiles = () => sourceFiles('.ts', '.js', '.mjs');
