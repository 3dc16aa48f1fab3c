// Makes an input's tensor from nothing, or from a file.
import { type Feature, type Input, parseNpy } from 'milrun';
import { readAudio } from 'milrun/audio';
import { h } from '../shared/dom.js';
import { formatShape } from '../shared/format.js';
import { contextOf } from '../shared/heat-map.js';

export type Fill = 'random' | 'zeros' | 'ones';
export type FileKind = 'npy' | 'picture' | 'sound';

/** A gigabyte of floats. */
const MOST_ELEMENTS = 2 ** 28;
const NPY_MAGIC = 'NUMPY';

/** For pictures that go into a plain tensor, whose model does not say what it expects. Each maps 0 to 1. */
export const PIXEL_SCALES: Record<string, (value: number, channel: number) => number> = {
  '0 to 1': (value) => value,
  '−1 to 1': (value) => 2 * value - 1,
  '0 to 255': (value) => 255 * value,
  ImageNet: (value, channel) => (value - ([0.485, 0.456, 0.406][channel] ?? 0)) / ([0.229, 0.224, 0.225][channel] ?? 1),
};

export const isFloat = ({ dtype, kind }: Feature): boolean => kind === 'image' || dtype.includes('float');

function countOf(shape: readonly number[]): number {
  const count = shape.reduce((product, size) => product * size, 1);
  if (count > MOST_ELEMENTS) {
    throw new Error(`the shape ${formatShape(shape)} has more than ${MOST_ELEMENTS.toLocaleString('en')} values`);
  }
  return count;
}

export function parseShape(text: string): number[] {
  if (!/^\s*[[(]?\s*\d+([\s,x×*]+\d+)*[\s,]*[\])]?\s*$/.test(text)) {
    throw new Error(`"${text}" is not a shape. Write sizes such as 1 × 80 × 100, or 1, 80, 100.`);
  }
  return Array.from(text.matchAll(/\d+/g), Number);
}

/** Random integers are 0 or 1, which suits masks, flags and indices alike. */
export function filled(feature: Feature, shape: readonly number[], fill: Fill): Input {
  const data = new (isFloat(feature) ? Float32Array : Int32Array)(countOf(shape));
  const [least, span] = feature.kind === 'image' ? [0, 255] : [isFloat(feature) ? -1 : 0, 2];
  return {
    data: fill === 'random' ? data.map(() => least + span * Math.random()) : data.fill(+(fill === 'ones')),
    shape,
  };
}

export async function kindOf(file: File): Promise<FileKind> {
  if ((await file.slice(1, 1 + NPY_MAGIC.length).text()) === NPY_MAGIC || /\.np[yz]$/i.test(file.name)) {
    return 'npy';
  }
  const bitmap = await createImageBitmap(file).catch(() => undefined);
  bitmap?.close();
  return bitmap || file.type.startsWith('image/') ? 'picture' : 'sound';
}

/** Axes of size 1 are added or dropped where that gives the shape that the model takes. */
export async function fromNpy(feature: Feature, wanted: readonly number[], file: File): Promise<Input> {
  const { data, shape } = parseNpy(new Uint8Array(await file.arrayBuffer()), file.name);
  const squeezed = (sizes: readonly number[]): string => sizes.filter((size) => size !== 1).join();
  const padded = [...wanted.slice(shape.length).map(() => 1), ...shape];
  return {
    data: isFloat(feature) && data instanceof Float32Array ? data : Array.from<number | bigint, number>(data, Number),
    shape: squeezed(shape) === squeezed(wanted) ? wanted : padded,
  };
}

/** Scaled to cover the size, and cut to its middle. */
async function pixelsOf(file: File, width: number, height: number): Promise<ImageData> {
  const bitmap = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`this browser cannot read the picture ${file.name}`, { cause });
  });
  const context = contextOf(h('canvas', { width, height }));
  const scale = Math.max(width / bitmap.width, height / bitmap.height);
  const [drawnWidth, drawnHeight] = [scale * bitmap.width, scale * bitmap.height];
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, (width - drawnWidth) / 2, (height - drawnHeight) / 2, drawnWidth, drawnHeight);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

export async function fromPicture(
  feature: Feature,
  shape: readonly number[],
  file: File,
  scale: string,
): Promise<Input> {
  const [a = 0, b = 0, c = 0] = [1, ...shape].slice(-3);
  const isPlanar = a === 3 || (a === 1 && c !== 3);
  const [channels, height, width] = isPlanar ? [a, b, c] : [c, a, b];
  if ((channels !== 1 && channels !== 3) || countOf(shape) !== a * b * c || !isFloat(feature)) {
    throw new Error(`a picture needs floats in 1 or 3 channels, but this is ${feature.dtype}, ${formatShape(shape)}`);
  }
  const pixels = await pixelsOf(file, width, height);
  if (feature.kind === 'image') {
    return pixels;
  }
  const data = new Float32Array(countOf(shape)).map((_, at) => {
    const area = width * height;
    const [channel, pixel] = isPlanar ? [Math.floor(at / area), at % area] : [at % channels, Math.floor(at / channels)];
    const level = (offset: number): number => (pixels.data[4 * pixel + offset] ?? 0) / 255;
    const value = channels === 3 ? level(channel) : 0.299 * level(0) + 0.587 * level(1) + 0.114 * level(2);
    return PIXEL_SCALES[scale]?.(value, channel) ?? value;
  });
  return { data, shape };
}

/** The longest axis is time. It takes the sound's length where it may; the rest is cut or silence. */
export async function fromSound(
  feature: Feature,
  given: readonly number[],
  file: File,
  options: { sampleRate: number; signal: AbortSignal },
): Promise<Input> {
  const { samples } = await readAudio(file, options);
  const axes = given.map((size, axis) => {
    const limits = feature.shape[axis] === -1 ? { min: 1, max: Infinity } : { min: size, max: size };
    return { axis, size, ...(feature.ranges?.[axis] ?? limits) };
  });
  const longest = axes.sort((a, b) => a.size - b.size || a.max - b.max).at(-1);
  const { axis: time = 0, min = 1, max = 1 } = longest ?? {};
  const shape = given.with(time, Math.max(min, Math.min(max, samples.length)));
  if (!isFloat(feature) || shape.some((size, axis) => size > 1 && axis !== time && axis !== 0)) {
    throw new Error(`a sound needs rows of float samples, but this is ${feature.dtype}, ${formatShape(given)}`);
  }
  const data = new Float32Array(countOf(shape));
  data.set(samples.subarray(0, data.length));
  return { data, shape };
}
