// Files are cached under their hashes, and each revision's listing says which those are. So revisions share the files
// that they have in common, and an entry can never be out of date.
import { sha1 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { messageOf, MilrunError } from '../../errors.js';
import { type FileReader, readWhole } from '../files.js';
import { impostorError } from '../impostors.js';
import type { CacheWriter, Storage } from '../storage.js';
import type { Chunks } from '../stream.js';
import type { HubFile, Listing } from './client.js';

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Passes the chunks on, and fails at their end unless they were the listed file. */
export async function* verified(chunks: Chunks, { size, hash }: HubFile, location: string): Chunks {
  const hasher =
    hash.length === 2 * sha256.outputLen ? sha256.create() : sha1.create().update(encode(`blob ${size}\0`));
  let received = 0;
  let impostor: MilrunError | undefined;
  for await (const chunk of chunks) {
    impostor = received === 0 ? impostorError(chunk, location) : impostor;
    received += chunk.length;
    if (received > size) {
      break;
    }
    hasher.update(chunk);
    yield chunk;
  }
  if (received !== size || bytesToHex(hasher.digest()) !== hash) {
    const problem =
      received < size ? `is cut short: ${received} of its ${size} bytes arrived` : "does not match the hub's checksum";
    throw new MilrunError('source', impostor?.message ?? `${location} ${problem}`);
  }
}

/** A cache that cannot be read or written never fails a load. */
export class HubCache {
  readonly #listingKey: string;
  #hasWarned = false;

  /** `address` tells one listing from another. */
  constructor(
    private readonly storage: Storage,
    address: string,
  ) {
    this.#listingKey = `listing-${bytesToHex(sha256(encode(address)))}`;
  }

  async readListing(): Promise<Listing | undefined> {
    try {
      const bytes = await readWhole(await this.storage.openCached(this.#listingKey), 'a cached listing');
      return JSON.parse(new TextDecoder().decode(bytes)) as Listing;
    } catch {
      return undefined;
    }
  }

  async writeListing(listing: Listing): Promise<void> {
    const copy = this.#copying([encode(JSON.stringify(listing))], this.#listingKey);
    while (!(await copy.next()).done) {
      // Each step writes.
    }
  }

  async openFile({ hash, size }: HubFile): Promise<FileReader | undefined> {
    const reader = await this.storage.openCached(`file-${hash}`).catch(() => undefined);
    if (reader?.size === size) {
      return reader;
    }
    await reader?.close();
    return undefined;
  }

  /** Passes the chunks on, and keeps them if they come to their end without an error. */
  keepingFile(chunks: Chunks, { hash }: HubFile): Chunks {
    return this.#copying(chunks, `file-${hash}`);
  }

  async *#copying(chunks: Chunks | Uint8Array[], key: string): Chunks {
    let writer: CacheWriter | undefined;
    const giveUp = async (error: unknown): Promise<undefined> => {
      if (!this.#hasWarned) {
        console.warn(`milrun: the model cannot be cached, so it will be downloaded again: ${messageOf(error)}`);
      }
      this.#hasWarned = true;
      await writer?.discard();
      writer = undefined;
    };
    writer = await this.storage.createCached(key).catch(giveUp);
    try {
      for await (const chunk of chunks) {
        await writer?.write(chunk).catch(giveUp);
        yield chunk;
      }
      await writer?.commit().catch(giveUp);
    } finally {
      await writer?.discard();
    }
  }
}
