import { randomUUID } from 'node:crypto';
import { access, constants, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../errors.js';

export function cannotWrite(path: string, cause: unknown): Error {
  return new Error(`cannot write ${path}: ${messageOf(cause)}`, { cause });
}

/** Refuses a hopeless path before any long work is done for it. */
export async function checkOutputPath(path: string): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) {
    throw cannotWrite(path, 'it is a folder');
  }
  await access(existing ? path : dirname(path), constants.W_OK).catch((cause: unknown) => {
    throw cannotWrite(path, cause);
  });
}

/** A file appears whole or not at all, so a failure leaves an existing one as it was. */
export async function writeOutput(path: string, contents: string | Uint8Array): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  try {
    // A rename would replace a device or a pipe, such as /dev/stdout, and likewise a link.
    await (existing && !existing.isFile()
      ? writeFile(path, contents)
      : replaceFile(existing ? await realpath(path) : path, contents, existing?.mode));
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

async function replaceFile(path: string, contents: string | Uint8Array, mode: number | undefined): Promise<void> {
  const temporary = join(dirname(path), `.milrun-${randomUUID()}`);
  try {
    await writeFile(temporary, contents, { mode });
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
