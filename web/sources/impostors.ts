// Recognises what a failed download or checkout leaves in a model file's place.
import { MilrunError } from '../errors.js';
import { MissingFileError, type ModelFiles, openInside, readWhole } from './files.js';

const HEAD_BYTES = 256;

class HtmlError extends MilrunError {}

/** Without a byte order mark or leading space. */
export function headText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)).trimStart();
}

/** The error for an empty file, a Git LFS pointer or a web page, which start with these bytes. */
export function impostorError(bytes: Uint8Array, location: string): MilrunError | undefined {
  const head = headText(bytes);
  if (bytes.length === 0) {
    return new MilrunError('invalid-model', `${location} is empty`);
  }
  if (head.startsWith('version https://git-lfs')) {
    return new MilrunError(
      'invalid-model',
      `${location} is a Git LFS pointer, not the file itself: run "git lfs pull"`,
    );
  }
  return /^<(!doctype html|html|head|body|!--|\?xml)/i.test(head)
    ? new HtmlError('invalid-model', `${location} is an HTML page, not a model file: check where it came from`)
    : undefined;
}

export function checkGenuine(bytes: Uint8Array, location: string): Uint8Array {
  const error = impostorError(bytes, location);
  if (error) {
    throw error;
  }
  return bytes;
}

export async function readGenuine(files: ModelFiles, path: string, signal?: AbortSignal): Promise<Uint8Array> {
  const location = files.locate(path);
  return checkGenuine(await readWhole(await openInside(files, path, signal), location), location);
}

/** Some servers answer with their index page for whatever they lack. */
export function meansAbsent(error: unknown): error is MilrunError {
  return error instanceof MissingFileError || error instanceof HtmlError;
}
