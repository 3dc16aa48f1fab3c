// Turns whatever a file input, a picker or a drop gives into files by path. Nothing is read yet.
import { invalidInput, messageOf, MilrunError } from '../errors.js';
import { describeValue, typeName } from '../model/names.js';
import type { Contents } from './blobs.js';
import { isLitter } from './search.js';

const MAX_FILES = 65536;
const NAMELESS = 'the given file';

type Handle = FileSystemFileHandle | (FileSystemDirectoryHandle & { values(): AsyncIterable<Handle> });

const has = (value: unknown, key: string): boolean => typeof value === 'object' && value !== null && key in value;

/** Takes a DataTransfer's items before its first `await`. */
export async function gatherFiles(source: unknown): Promise<Map<string, Contents>> {
  const files = new Map<string, Contents>();
  let visited = 0;

  async function gather(item: unknown, folder: string): Promise<void> {
    if (++visited > MAX_FILES) {
      throw new MilrunError('unsupported', `more than ${MAX_FILES} files were picked: pick the model's own folder`);
    }
    const { name = '', webkitRelativePath = '' } = Object(item) as Partial<File>;
    const path = folder + (webkitRelativePath || name || NAMELESS);
    const add = (contents: Contents): void => {
      if (files.has(path)) {
        throw invalidInput(`two of the files are called ${describeValue(path)}: pick the model's folder instead`);
      }
      files.set(path, contents);
    };
    if (has(item, 'arrayBuffer') && has(item, 'slice')) {
      add(item as Blob);
    } else if (typeName(item) === 'ArrayBuffer' || typeName(item) === 'Uint8Array') {
      add(ArrayBuffer.isView(item) ? (item as Uint8Array) : new Uint8Array(item as ArrayBuffer));
    } else if (!has(item, 'kind') && !has(item, 'isDirectory')) {
      throw invalidInput(`the source must be a path, a URL, bytes or picked files, but is ${describeValue(item)}`);
    } else if (!isLitter(name)) {
      const opened = await open(item as Handle | FileSystemEntry).catch((cause: unknown) => {
        throw new MilrunError('source', `${path} cannot be read: ${messageOf(cause)}`, { cause });
      });
      if (!Array.isArray(opened)) {
        add(opened);
        return;
      }
      for (const child of opened) {
        await gather(child, `${path}/`);
      }
    }
  }

  for (const item of itemsOf(source)) {
    await gather(item, '');
  }
  if (files.size === 0) {
    throw invalidInput('the source holds no files');
  }
  return files;
}

function itemsOf(source: unknown): unknown[] {
  if (has(source, 'items') && has(source, 'files')) {
    const items = Array.from((source as DataTransfer).items).filter(({ kind }) => kind === 'file');
    return items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  }
  return has(source, 'length') && !ArrayBuffer.isView(source) ? Array.from(source as ArrayLike<unknown>) : [source];
}

/** A file, or a folder's children. */
async function open(item: Handle | FileSystemEntry): Promise<File | unknown[]> {
  const children: unknown[] = [];
  if ('kind' in item) {
    if (item.kind === 'file') {
      return item.getFile();
    }
    for await (const child of item.values()) {
      children.push(child);
    }
    return children;
  }
  if (!item.isDirectory) {
    return new Promise<File>((resolve, reject) => {
      (item as FileSystemFileEntry).file(resolve, reject);
    });
  }
  const reader = (item as FileSystemDirectoryEntry).createReader();
  // Chromium gives 100 at a time.
  for (let known = -1; known < children.length;) {
    known = children.length;
    children.push(...(await new Promise<unknown[]>(reader.readEntries.bind(reader))));
  }
  return children;
}
