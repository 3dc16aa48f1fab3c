import { messageOf, MilrunError } from '../errors.js';
import { type FileReader, MissingFileError, type ModelFiles, type Source } from './files.js';

/** Object stores answer 403 for a key that does not exist. */
const MISSING_STATUSES = [403, 404, 410];

/** The URL's query, which may hold a signature, goes with every file but stays out of messages. */
export function httpSource(url: URL): Source {
  const folder = url.pathname.replace(/\/+$/, '');
  const split = folder.lastIndexOf('/');
  const source: Source = { name: `${url.origin}${folder}`, folder: httpFolder(url, folder) };
  if (folder !== '' && folder === url.pathname) {
    source.file = { folder: httpFolder(url, folder.slice(0, split)), name: decodeName(folder.slice(split + 1)) };
  }
  return source;
}

function decodeName(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function httpFolder(base: URL, folder: string): ModelFiles {
  const urlOf = (path: string): URL => {
    const url = new URL(base);
    url.pathname = `${folder}/${path.replaceAll('%', '%25')}`;
    return url;
  };
  const locate = (path: string): string => `${base.origin}${urlOf(path).pathname}`;
  return {
    locate,
    async open(path, signal) {
      const reader = new Download(urlOf(path), locate(path), signal);
      await reader.start();
      return reader;
    },
  };
}

/** Apple's tools write weights in order. A file that keeps pointing backwards would be downloaded over and over. */
const MAX_RESTARTS = 8;

/** Reads a response as it arrives. Going backwards starts the download again. */
class Download implements FileReader {
  #body: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #chunk: Uint8Array = new Uint8Array(0);
  #chunkOffset = 0;
  #restarts = 0;

  constructor(
    private readonly url: URL,
    private readonly location: string,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async start(): Promise<void> {
    await this.close();
    const response = await this.#explained(fetch(this.url, { signal: this.signal }), 'cannot be downloaded');
    this.#body = response.body?.getReader();
    this.#chunk = new Uint8Array(0);
    this.#chunkOffset = 0;
    if (!response.ok) {
      await this.close();
      const status = `the server answered ${response.status} ${response.statusText}`.trim();
      throw MISSING_STATUSES.includes(response.status)
        ? new MissingFileError(this.location, ` (${status})`)
        : new MilrunError('source', `${this.location} cannot be downloaded: ${status}`);
    }
  }

  async read(offset: number, into: Uint8Array): Promise<number> {
    if (offset < this.#chunkOffset) {
      if (++this.#restarts > MAX_RESTARTS) {
        throw new MilrunError('unsupported', `${this.location} cannot be streamed: its weights overlap`);
      }
      await this.start();
    }
    while (offset >= this.#chunkOffset + this.#chunk.length) {
      const next = this.#body && (await this.#explained(this.#body.read(), 'is cut short: its download broke off'));
      if (!next?.value) {
        return 0;
      }
      this.#chunkOffset += this.#chunk.length;
      this.#chunk = next.value;
    }
    const start = offset - this.#chunkOffset;
    const part = this.#chunk.subarray(start, start + into.length);
    into.set(part);
    return part.length;
  }

  async close(): Promise<void> {
    // A stream that has failed rejects again here, and that failure has been reported.
    await this.#body?.cancel().catch(() => undefined);
    this.#body = undefined;
  }

  async #explained<T>(step: Promise<T>, failure: string): Promise<T> {
    try {
      return await step;
    } catch (cause) {
      this.signal?.throwIfAborted();
      const reason = messageOf((cause as Error).cause ?? cause);
      throw new MilrunError('source', `${this.location} ${failure} (${reason})`, { cause });
    }
  }
}
