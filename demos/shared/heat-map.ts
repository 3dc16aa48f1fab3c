import { h } from './dom.js';

/** Row-major. */
export interface Matrix {
  readonly data: Float32Array | Int32Array;
  readonly rows: number;
  readonly columns: number;
}

export interface Range {
  readonly min: number;
  readonly max: number;
}

/** From dark to light, so that it reads the same without colour vision. */
const RAMP = ['#0b0a1f', '#2f1760', '#7a2182', '#c73e73', '#f4775b', '#fdbb7c', '#fcf6c4'];
const NOT_FINITE = Uint8ClampedArray.of(0, 220, 255, 255);
const LEVELS = 256;
const MOST_PIXELS = 2048;

export const RAMP_GRADIENT = `linear-gradient(to right, ${RAMP.join()})`;

export function contextOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext('2d');
  if (!context) {
    throw new Error('the browser has no memory left to draw in');
  }
  return context;
}

const COLOURS = ((): Uint8ClampedArray => {
  const context = contextOf(h('canvas', { width: LEVELS, height: 1 }));
  const gradient = context.createLinearGradient(0, 0, LEVELS, 0);
  RAMP.forEach((colour, index) => {
    gradient.addColorStop(index / (RAMP.length - 1), colour);
  });
  context.fillStyle = gradient;
  context.fillRect(0, 0, LEVELS, 1);
  return context.getImageData(0, 0, LEVELS, 1).data;
})();

/** Of the finite values. */
export function summarize(data: Matrix['data']): Range & { mean: number; notFinite: number } {
  let [min, max, sum, count] = [Infinity, -Infinity, 0, 0];
  for (const value of data) {
    if (Number.isFinite(value)) {
      min = Math.min(min, value);
      max = Math.max(max, value);
      sum += value;
      count++;
    }
  }
  return { min, max, mean: sum / count, notFinite: data.length - count };
}

/** Where several values share a pixel, it shows the largest. `upward` puts row 0 at the bottom. */
export function paintHeatMap(
  canvas: HTMLCanvasElement,
  { data, rows, columns }: Matrix,
  { min, max }: Range,
  { upward = false } = {},
): void {
  const [width, height] = [Math.min(columns, MOST_PIXELS), Math.min(rows, MOST_PIXELS)];
  const pooled = new Float32Array(width * height).fill(-Infinity);
  for (let row = 0; row < rows; row++) {
    const y = Math.floor(((upward ? rows - 1 - row : row) * height) / rows);
    for (let column = 0; column < columns; column++) {
      const pixel = y * width + Math.floor((column * width) / columns);
      pooled[pixel] = Math.max(pooled[pixel] ?? NaN, data[row * columns + column] ?? NaN);
    }
  }
  const image = new ImageData(width, height);
  pooled.forEach((value, pixel) => {
    const level = Math.round((LEVELS - 1) * Math.min(1, Math.max(0, (value - min) / (max - min || 1))));
    image.data.set(Number.isFinite(value) ? COLOURS.subarray(4 * level, 4 * level + 4) : NOT_FINITE, 4 * pixel);
  });
  contextOf(Object.assign(canvas, { width, height })).putImageData(image, 0, 0);
}
