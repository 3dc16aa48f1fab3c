// Makes one signal of the chunks of a vocoder that has a sine source.
import type { Dsp } from '../dsp/dsp.js';

// In samples at 24 kHz: a crossfade of 40 ms, a delay of up to one period at 75 Hz, and 5 ms at the utterance's ends.
const CROSSFADE = 960;
const LONGEST_DELAY = 320;
const END_FADE = 120;

export class Seams {
  /** The previous chunk's version of the samples that the next one starts with. */
  #tail: Float32Array | undefined;

  constructor(private readonly dsp: Dsp) {}

  /** The samples from `from` up to `to` of a chunk's. Those around them serve the crossfades. */
  async take(samples: Float32Array, from: number, to: number, isLast: boolean): Promise<Float32Array> {
    const tail = this.#tail?.slice(0, to - from);
    const head = tail && samples.slice(Math.max(0, from - LONGEST_DELAY), from + tail.length);
    const seam = tail && head && (await this.dsp.call('joinChunks', tail, head));
    const delay = seam?.delay ?? 0;
    const piece = samples.slice(from - delay, to - delay);
    if (seam) {
      piece.set(seam.samples);
    } else {
      fadeIn(piece);
    }
    if (isLast) {
      fadeIn(piece.subarray(-END_FADE).reverse()).reverse();
    }
    this.#tail = samples.slice(to - delay, to - delay + CROSSFADE);
    return piece;
  }
}

function fadeIn(samples: Float32Array): Float32Array {
  samples.set(samples.subarray(0, END_FADE).map((sample, index) => (sample * index) / END_FADE));
  return samples;
}
