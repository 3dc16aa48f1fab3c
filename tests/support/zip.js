import { Zip, ZipDeflate, ZipPassThrough } from 'fflate';

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, contents]) => [`${folder}/${path}`, contents]));

/** As Finder writes one, each entry's sizes follow its data. `settings` are those of fflate's entries. */
export function zip(files, { stored = false, ...settings } = {}) {
  const chunks = [];
  const archive = new Zip((_, chunk) => chunks.push(chunk));
  for (const [path, contents] of Object.entries(files)) {
    const entry = Object.assign(stored ? new ZipPassThrough(path) : new ZipDeflate(path, { level: 1 }), settings);
    archive.add(entry);
    entry.push(new Uint8Array(Buffer.from(contents)), true);
  }
  archive.end();
  return Buffer.concat(chunks);
}

/** With a wrapping folder, entries for folders, and a resource fork for each file. */
export function finderZip(name, files) {
  const forks = Object.keys(files).map((path) => [path.replace(/[^/]+$/, '._$&'), '\0\x05\x16\x07']);
  return zip({
    [`${name}/`]: '',
    ...inFolder(name, { ...files, '.DS_Store': 'Bud1' }),
    [`__MACOSX/._${name}`]: '\0\x05\x16\x07',
    ...inFolder(`__MACOSX/${name}`, Object.fromEntries(forks)),
  });
}
