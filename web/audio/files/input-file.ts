import { invalidInput, messageOf, MilrunError } from '../../errors.js';
import { describeValue, typeName } from '../../model/names.js';
import type { Platform } from '../platform.js';
import type { BlobLike, FileSource } from '../types.js';

/** A file that is read in parts, so that a long one is never held whole. */
export interface InputFile {
  /** For messages. */
  readonly name: string;
  readonly size: number;
  /** A copy, which is shorter where the file ends. */
  read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>>;
}

export async function reading<Result>(
  name: string,
  read: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  try {
    return await read();
  } catch (cause) {
    signal?.throwIfAborted();
    throw new MilrunError('source', `cannot read ${name}: ${messageOf(cause)}`, { cause });
  }
}

export function bytesFile(bytes: Uint8Array, name = 'the file'): InputFile {
  return {
    name,
    size: bytes.length,
    read: (start, end) => Promise.resolve(new Uint8Array(bytes.subarray(start, end))),
  };
}

function blobFile(blob: BlobLike, name = blob.name ?? 'the file'): InputFile {
  return {
    name,
    size: blob.size,
    read: (start, end) => reading(name, async () => new Uint8Array(await blob.slice(start, end).arrayBuffer())),
  };
}

export function fetchFile(url: string, signal: AbortSignal | undefined): Promise<InputFile> {
  const download = async (): Promise<InputFile> => {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      throw new Error(`the server answered ${response.status}`);
    }
    return blobFile(await response.blob(), url);
  };
  return reading(url, download, signal);
}

export async function openFile(platform: Platform, source: FileSource, signal?: AbortSignal): Promise<InputFile> {
  signal?.throwIfAborted();
  switch (typeName(source)) {
    case 'string':
    case 'URL':
      return platform.openLocation((source as string | URL).toString(), signal);
    case 'ArrayBuffer':
      return bytesFile(new Uint8Array(source as ArrayBuffer));
    case 'Uint8Array':
      return bytesFile(source as Uint8Array);
    case 'Blob':
    case 'File':
      return blobFile(source as BlobLike);
    default:
      throw invalidInput(`the source must be a path, a URL, a Blob or a file's bytes, but is ${describeValue(source)}`);
  }
}
