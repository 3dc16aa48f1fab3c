// Reads the list of entries at the end of a zip archive (PKWARE's APPNOTE, with zip64), and nothing else of it.
import { MilrunError } from '../../errors.js';
import { type FileReader, readRange } from '../files.js';

export interface ZipEntry {
  method: number;
  isEncrypted: boolean;
  isLink: boolean;
  crc: number;
  packedSize: number;
  size: number;
  headerOffset: number;
}

const MAX_DIRECTORY_BYTES = 2 ** 24;
/** All entries together may unpack to this many times the archive's size, plus the allowance. Weights give under 3. */
const MAX_EXPANSION = 100;
const ALLOWANCE_BYTES = 2 ** 26;

const END = { mark: 0x06054b50, bytes: 22, longestComment: 0xffff };
const LOCATOR = { mark: 0x07064b50, bytes: 20 };
const END64 = { mark: 0x06064b50, bytes: 56 };
const ENTRY = { mark: 0x02014b50, bytes: 46 };
const HEADER = { mark: 0x04034b50, bytes: 30 };
/** Stands for a number that is in a zip64 record. */
const ELSEWHERE = 0xffffffff;

/** Little-endian fields. Reading past the end throws a RangeError. */
class Fields {
  readonly #view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  u16 = (at: number): number => this.#view.getUint16(at, true);
  u32 = (at: number): number => this.#view.getUint32(at, true);
  u64 = (at: number): number => Number(this.#view.getBigUint64(at, true));
}

export function damagedZip(location: string, cause?: unknown): MilrunError {
  return new MilrunError('invalid-model', `${location} is damaged: download or zip the model again`, { cause });
}

async function readRecord(archive: FileReader, offset: number, record: typeof HEADER): Promise<Fields | undefined> {
  const fields = new Fields(await readRange(archive, offset, record.bytes));
  return fields.bytes.length === record.bytes && fields.u32(0) === record.mark ? fields : undefined;
}

async function findDirectory(archive: FileReader, location: string): Promise<{ offset: number; length: number }> {
  const tailOffset = Math.max(0, (archive.size ?? 0) - LOCATOR.bytes - END.bytes - END.longestComment);
  const tail = new Fields(await readRange(archive, tailOffset, (archive.size ?? 0) - tailOffset));
  let end = tail.bytes.length - END.bytes;
  while (end >= 0 && tail.u32(end) !== END.mark) {
    end--;
  }
  if (end < 0) {
    throw new MilrunError('invalid-model', `${location} is cut short: the zip archive lacks its list of files`);
  }
  const locator = end - LOCATOR.bytes;
  const hasLocator = locator >= 0 && tail.u32(locator) === LOCATOR.mark;
  const end64 = hasLocator ? await readRecord(archive, tail.u64(locator + 8), END64) : undefined;
  return end64
    ? { offset: end64.u64(48), length: end64.u64(40) }
    : { offset: tail.u32(end + 16), length: tail.u32(end + 12) };
}

/** Replaces each ELSEWHERE, in order, with a number from the entry's zip64 field. */
function widen(numbers: number[], extra: Fields): number[] {
  let at = 0;
  while (numbers.includes(ELSEWHERE) && extra.u16(at) !== 1) {
    at += 4 + extra.u16(at + 2);
  }
  let taken = 0;
  return numbers.map((number) => (number === ELSEWHERE ? extra.u64(at + 4 + 8 * taken++) : number));
}

function* parseEntries(directory: Fields): Generator<[string, ZipEntry]> {
  const { bytes, u16, u32 } = directory;
  const decoder = new TextDecoder();
  for (let at = 0; at < bytes.length;) {
    if (u32(at) !== ENTRY.mark) {
      throw new RangeError('an entry lacks its mark');
    }
    const nameEnd = at + ENTRY.bytes + u16(at + 28);
    const extraEnd = nameEnd + u16(at + 30);
    const extra = new Fields(bytes.subarray(nameEnd, extraEnd));
    const [size = 0, packedSize = 0, headerOffset = 0] = widen([u32(at + 24), u32(at + 20), u32(at + 42)], extra);
    const isEncrypted = (u16(at + 8) & 1) === 1;
    const isLink = u32(at + 38) >>> 28 === 0xa;
    const entry = { method: u16(at + 10), isEncrypted, isLink, crc: u32(at + 16), size, packedSize, headerOffset };
    yield [decoder.decode(bytes.subarray(at + ENTRY.bytes, nameEnd)), entry];
    at = extraEnd + u16(at + 32);
  }
}

function checkedPath(name: string, location: string): string {
  // Windows PowerShell separates folders with backslashes.
  const parts = name.split(/[\\/]/);
  if (parts.includes('..') || /^([\\/].|[a-z]:[\\/])/i.test(name)) {
    throw new MilrunError('invalid-model', `${location} has an entry outside its own folder: ${JSON.stringify(name)}`);
  }
  return parts.filter((part) => part !== '.').join('/');
}

export async function readDirectory(archive: FileReader, location: string): Promise<Map<string, ZipEntry>> {
  const { offset, length } = await findDirectory(archive, location);
  const archiveSize = archive.size ?? 0;
  if (offset + length > archiveSize) {
    throw damagedZip(location);
  }
  if (length > MAX_DIRECTORY_BYTES) {
    throw new MilrunError('unsupported', `${location} has a list of files that is longer than the limit of 16 MiB`);
  }
  const entries = new Map<string, ZipEntry>();
  let unpacked = 0;
  try {
    for (const [name, entry] of parseEntries(new Fields(await readRange(archive, offset, length)))) {
      entries.set(checkedPath(name, location), entry);
      unpacked += Math.max(entry.size, entry.packedSize);
    }
  } catch (error) {
    throw error instanceof RangeError ? damagedZip(location, error) : error;
  }
  if (unpacked > MAX_EXPANSION * archiveSize + ALLOWANCE_BYTES) {
    throw new MilrunError(
      'unsupported',
      `${location} unpacks from ${archiveSize} to ${unpacked} bytes, past the limit of ${MAX_EXPANSION} times its size`,
    );
  }
  return entries;
}

/** Where an entry's packed bytes start. */
export async function findData(archive: FileReader, entry: ZipEntry, location: string): Promise<number> {
  const header = await readRecord(archive, entry.headerOffset, HEADER);
  if (!header) {
    throw damagedZip(location);
  }
  return entry.headerOffset + HEADER.bytes + header.u16(26) + header.u16(28);
}
