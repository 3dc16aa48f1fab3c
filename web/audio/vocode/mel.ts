import { invalidInput } from '../../errors.js';
import { parseNpy } from '../../formats/npy.js';
import { describeValue, typeName } from '../../model/names.js';
import { findNotFinite } from '../checks.js';
import type { InputFile } from '../files/input-file.js';
import type { Mel } from '../types.js';
import { MEL_BANDS } from './presets.js';

/** Returns its number of frames. Leading axes of size 1 are allowed. */
export function checkMel(mel: Mel, name = 'the mel'): number {
  const { data, shape } = Object(mel) as Partial<Mel>;
  if (!data || !shape || typeName(data) !== 'Float32Array' || typeName(shape) !== 'Array') {
    throw invalidInput(`${name} must be { data: Float32Array, shape: [80, frames] }, but is ${describeValue(mel)}`);
  }
  const [bands = 0, frames = 0] = shape.slice(-2);
  const sizes = `the shape [${shape.join(', ')}]`;
  if (bands !== MEL_BANDS || shape.length < 2 || shape.slice(0, -2).some((size) => size !== 1)) {
    const hint = frames === MEL_BANDS && bands !== MEL_BANDS ? '; transpose it' : '';
    throw invalidInput(`${name} has ${sizes}, but a mel is [${MEL_BANDS}, frames]${hint}`);
  }
  if (frames === 0 || !Number.isInteger(frames) || data.length !== bands * frames) {
    throw invalidInput(`${name} has ${sizes} and ${frames === 0 ? 'no frames' : `${data.length} values`}`);
  }
  const index = findNotFinite(data);
  if (index >= 0) {
    throw invalidInput(`${name} holds ${data[index]} in band ${Math.floor(index / frames)} of frame ${index % frames}`);
  }
  return frames;
}

export async function readMelFile(file: InputFile): Promise<Mel> {
  const { data, shape, dtype } = parseNpy(await file.read(0, file.size), file.name);
  if (!(data instanceof Float32Array || data instanceof Float64Array)) {
    throw invalidInput(`${file.name} holds ${dtype}, but a mel is float16, float32 or float64`);
  }
  const values = new Float32Array(data);
  return { data: values, shape: [MEL_BANDS, checkMel({ data: values, shape }, file.name)] };
}
