// From what the caller named to a model's files.
import { MilrunError, ownCodeFailure } from '../errors.js';
import { pickedSource } from './blobs.js';
import { type Container, openContainer, type ZipOpener } from './container.js';
import type { FileReader, Source } from './files.js';
import type { SourceSpec } from './spec.js';
import type { Storage } from './storage.js';
import { type Chunks, chunksOfFile } from './stream.js';

export interface SourcePlatform {
  /** A path or URL. */
  openLocation(location: string): Source | Promise<Source>;
  storage: Storage;
}

export interface OpenOptions {
  signal?: AbortSignal;
  /** A zip lists its files at its end, so a remote one is downloaded whole before anything is read from it. */
  onZipDownload?: (loaded: number, total: number) => void;
}

export type OpenedSource = Pick<Source, 'name' | 'remember'> & { container: Container };

const refuseInnerZip: ZipOpener = async (reader, location) => {
  await reader.close();
  throw new MilrunError('unsupported', `${location} is a zip inside a zip: unpack the outer one`);
};

async function openSpec(spec: SourceSpec, platform: SourcePlatform, signal?: AbortSignal): Promise<Source> {
  if (spec.kind === 'hub') {
    const { hubSource } = await import('./hub/hub.js').catch(ownCodeFailure('hub'));
    return hubSource(spec.address, spec.options, platform.storage, signal);
  }
  return spec.kind === 'files' ? pickedSource(spec.files) : platform.openLocation(spec.location);
}

async function* reporting(reader: FileReader, report: OpenOptions['onZipDownload']): Chunks {
  let loaded = 0;
  for await (const chunk of chunksOfFile(reader)) {
    loaded += chunk.length;
    report?.(loaded, Math.max(loaded, reader.size ?? 0));
    yield chunk;
  }
}

/** The model's files can be read until `use` has settled. */
export async function withSource<Result>(
  spec: SourceSpec,
  platform: SourcePlatform,
  { signal, onZipDownload }: OpenOptions,
  use: (source: OpenedSource) => Promise<Result>,
): Promise<Result> {
  const readers: FileReader[] = [];
  const openZip: ZipOpener = async (reader, location) => {
    readers.push(reader);
    const { zipSource } = await import('./zip/zip.js').catch(ownCodeFailure('zip'));
    const archive = reader.seekable ? reader : await platform.storage.spool(reporting(reader, onZipDownload), location);
    readers.push(archive);
    return openContainer(await zipSource(archive, location), refuseInnerZip, signal);
  };
  try {
    const source = await openSpec(spec, platform, signal);
    return await use({ ...source, container: await openContainer(source, openZip, signal) });
  } finally {
    await Promise.all(readers.map((reader) => reader.close()));
  }
}
