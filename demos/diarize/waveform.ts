import type { Audio, Turn } from 'milrun/audio';
import { h } from '../shared/dom.js';
import { contextOf } from '../shared/heat-map.js';

const BLOCKS_PER_SECOND = 200;
const BAR_PIXELS = 3;

export interface Lane {
  readonly colour: string;
  readonly turns: readonly Turn[];
}

/** Draws only the part of a recording that is in view, so that any zoom costs the same. */
export class Waveform {
  readonly canvas = h('canvas', { className: 'waveform', role: 'img', ariaLabel: 'Waveform' });
  readonly #peaks: Float32Array;
  /** For each block, the number of the lane that speaks in it, from 1. */
  readonly #owners: Uint16Array;
  #colours = ['var(--faint)'];

  constructor({ samples, sampleRate }: Audio) {
    const block = sampleRate / BLOCKS_PER_SECOND;
    const peaks = new Float32Array(Math.ceil(samples.length / block)).map((_, index) => {
      let peak = 0;
      for (let at = Math.floor(index * block); at < (index + 1) * block; at++) {
        peak = Math.max(peak, Math.abs(samples[at] ?? 0));
      }
      return peak;
    });
    const loudest = peaks.reduce((most, peak) => Math.max(most, peak), 0.01);
    // The power lifts quiet speakers into view.
    this.#peaks = peaks.map((peak) => (peak / loudest) ** 0.7);
    this.#owners = new Uint16Array(peaks.length);
  }

  colour(lanes: readonly Lane[]): void {
    this.#colours = ['var(--faint)', ...lanes.map(({ colour }) => colour)];
    this.#owners.fill(0);
    lanes.forEach(({ turns }, index) => {
      for (const { start, end } of turns) {
        this.#owners.fill(index + 1, start * BLOCKS_PER_SECOND, end * BLOCKS_PER_SECOND);
      }
    });
  }

  /** `from` and `to` are fractions of the recording. */
  draw(from: number, to: number): void {
    const { canvas } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const context = contextOf(
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }),
    );
    context.scale(devicePixelRatio, devicePixelRatio);
    // A canvas cannot read custom properties, but an element's computed colour has them resolved.
    const colours = this.#colours.map((colour) => {
      canvas.style.color = colour;
      return getComputedStyle(canvas).color;
    });
    const blockAt = (x: number): number => Math.floor((from + ((to - from) * x) / width) * this.#peaks.length);
    for (let x = 0; x < width; x += BAR_PIXELS) {
      const blocks = this.#peaks.subarray(blockAt(x), Math.max(blockAt(x) + 1, blockAt(x + BAR_PIXELS)));
      const size = Math.max(1, height * blocks.reduce((most, peak) => Math.max(most, peak), 0));
      context.fillStyle = colours[this.#owners[blockAt(x + BAR_PIXELS / 2)] ?? 0] ?? '';
      context.fillRect(x, (height - size) / 2, BAR_PIXELS - 1, size);
    }
  }
}
