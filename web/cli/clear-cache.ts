import { cacheFolder, clearCache } from '../node/storage.js';
import { UsageError } from './command.js';

export const help = `Usage: milrun clear-cache

Removes every model that has been downloaded from the hub. They are kept in ${cacheFolder()}.`;

export async function run([extra]: string[]): Promise<void> {
  if (extra !== undefined) {
    throw new UsageError(`expected no arguments, but got ${JSON.stringify(extra)}`);
  }
  await clearCache();
  console.error(`Removed ${cacheFolder()}`);
}
