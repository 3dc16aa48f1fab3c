// Recognises what a failed download or checkout leaves in a model file's place.
import { MilrunError } from '../errors.js';
import { MissingFileError, type ModelFiles, readWhole } from './files.js';

const HEAD_BYTES = 256;

class HtmlError extends MilrunError {}

/** Without a byte order mark or leading space. */
export function headText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)).trimStart();
}

/** Like readWhole, but refuses an empty file, a Git LFS pointer and a web page. */
export async function readGenuine(files: ModelFiles, path: string, signal?: AbortSignal): Promise<Uint8Array> {
  const bytes = await readWhole(files, path, signal);
  const head = headText(bytes);
  const location = files.locate(path);
  if (bytes.length === 0) {
    throw new MilrunError('invalid-model', `${location} is empty`);
  }
  if (head.startsWith('version https://git-lfs')) {
    throw new MilrunError('invalid-model', `${location} is a Git LFS pointer, not the file itself: run "git lfs pull"`);
  }
  if (/^<(!doctype html|html|head|body|!--)/i.test(head)) {
    throw new HtmlError('invalid-model', `${location} is an HTML page, not a model file: check where it came from`);
  }
  return bytes;
}

/** Some servers answer with their index page for whatever they lack. */
export function meansAbsent(error: unknown): error is MilrunError {
  return error instanceof MissingFileError || error instanceof HtmlError;
}
