import { invalidInput } from '../errors.js';
import { describeValue, typeName } from '../model/names.js';
import type { Audio } from './types.js';

const LOWEST_RATE = 1000;
const HIGHEST_RATE = 768_000;

export function checkSampleRate(rate: number): number {
  if (!Number.isInteger(rate) || rate < LOWEST_RATE || rate > HIGHEST_RATE) {
    throw invalidInput(
      `the sample rate must be a whole number from ${LOWEST_RATE} to ${HIGHEST_RATE}, but is ${describeValue(rate)}`,
    );
  }
  return rate;
}

/** Only its form. Long audio has its values checked block by block, as they are used. */
export function checkAudio(audio: Audio): void {
  if (typeName((audio as Partial<Audio> | null | undefined)?.samples) !== 'Float32Array') {
    throw invalidInput(
      `audio must be { samples: Float32Array, sampleRate }, as readAudio gives it, but is ${describeValue(audio)}`,
    );
  }
  checkSampleRate(audio.sampleRate);
}

/** The index of the first NaN or infinity, or -1. */
export function findNotFinite(values: Float32Array): number {
  for (let index = 0; index < values.length; index++) {
    if (!Number.isFinite(values[index])) {
      return index;
    }
  }
  return -1;
}

/** A copy of some of the samples, all finite. */
export function finiteSlice({ samples, sampleRate }: Audio, start: number, end: number): Float32Array {
  const slice = samples.slice(start, end);
  const index = findNotFinite(slice);
  if (index >= 0) {
    throw invalidInput(`the audio holds ${slice[index]} at ${((start + index) / sampleRate).toFixed(3)} s`);
  }
  return slice;
}
