import createSpeex, { type Speex } from '@echogarden/speex-resampler-wasm/simd';
import { MilrunError } from '../../errors.js';

/** From 0 to 10. This one keeps 92% of the band and stops about 100 dB. */
const QUALITY = 5;
const BUFFER_SAMPLES = 16384;

/** Converts a stream of samples to another rate, with a low-pass filter and no delay. */
export class Resampler {
  readonly #state: number;
  /** Indices into the heap, in 32-bit words. */
  readonly #lengths: number;
  readonly #input: number;
  readonly #output: number;
  #taken = 0;
  #given = 0;

  static async create(from: number, to: number): Promise<Resampler> {
    return new Resampler(await createSpeex(), from, to);
  }

  private constructor(
    private readonly speex: Speex,
    private readonly from: number,
    private readonly to: number,
  ) {
    this.#lengths = speex._malloc(4 * (2 + 2 * BUFFER_SAMPLES)) / 4;
    this.#input = this.#lengths + 2;
    this.#output = this.#input + BUFFER_SAMPLES;
    this.#state = speex._speex_resampler_init(1, from, to, QUALITY, 0);
    if (this.#state === 0) {
      throw new MilrunError('unsupported', `cannot resample from ${from} Hz to ${to} Hz`);
    }
    speex._speex_resampler_skip_zeros(this.#state);
  }

  /** After the `last` samples, the total length is the input's times the ratio of the rates, rounded up. */
  push(samples: Float32Array, last: boolean): Float32Array {
    this.#taken += samples.length;
    const result = new Float32Array(Math.ceil((this.#taken * this.to) / this.from) - this.#given);
    let filled = this.#process(samples, result);
    while (last && filled < result.length) {
      filled += this.#process(new Float32Array(BUFFER_SAMPLES), result.subarray(filled));
    }
    this.#given += filled;
    return result.subarray(0, filled);
  }

  /** Returns how much of `result` it filled. */
  #process(samples: Float32Array, result: Float32Array): number {
    const { HEAPF32, HEAPU32 } = this.speex;
    const [lengths, input, output] = [this.#lengths, this.#input, this.#output];
    let filled = 0;
    for (let used = 0; used < samples.length && filled < result.length;) {
      const block = samples.subarray(used, used + BUFFER_SAMPLES);
      HEAPF32.set(block, input);
      HEAPU32.set([block.length, Math.min(BUFFER_SAMPLES, result.length - filled)], lengths);
      this.speex._speex_resampler_process_float(this.#state, 0, 4 * input, 4 * lengths, 4 * output, 4 * lengths + 4);
      const [read = 0, written = 0] = HEAPU32.subarray(lengths, lengths + 2);
      result.set(HEAPF32.subarray(output, output + written), filled);
      used += read;
      filled += written;
    }
    return filled;
  }
}
