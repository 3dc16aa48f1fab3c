// Turns one stream, block by block, into mono samples at one rate. Each library loads when it is first needed.
import { invalidInput, messageOf } from '../../errors.js';
import { checkSampleRate } from '../checks.js';
import type { Audio } from '../types.js';
import type { Resampler } from './resampler.js';

export interface Channels {
  channelData: readonly Float32Array[];
  sampleRate: number;
}

interface Decoder {
  decode(bytes: Uint8Array): Channels;
  flush?(): Channels;
}

const DECODERS = {
  wav: () => import('@audio/decode-wav'),
  flac: () => import('@audio/decode-flac'),
  mp3: () => import('@audio/decode-mp3'),
  opus: () => import('@audio/decode-opus'),
  oga: () => import('@audio/decode-vorbis'),
};

export type Codec = keyof typeof DECODERS;

const NOTHING: Channels = { channelData: [], sampleRate: 0 };

export class Converter {
  #decoder: Decoder | undefined;
  #resampler: Resampler | undefined;
  #ownRate = 0;

  /** Without `bytes`, ends the stream. */
  async decode(codec: Codec, bytes: Uint8Array | undefined, rate: number | undefined): Promise<Audio> {
    const decoder: Decoder = (this.#decoder ??= await (await DECODERS[codec]()).decoder());
    let channels: Channels;
    try {
      channels = bytes ? decoder.decode(bytes) : (decoder.flush?.() ?? NOTHING);
    } catch (error) {
      throw invalidInput(`it is damaged, or of a kind that is not supported (${messageOf(error)})`);
    }
    return this.convert(channels, rate, !bytes);
  }

  /** Without `rate`, keeps the stream's own. The result's rate is 0 if it has none yet. */
  async convert(channels: Channels, rate: number | undefined, last: boolean): Promise<Audio> {
    const samples = mixDown(channels.channelData);
    if (samples.length > 0 && this.#ownRate === 0) {
      this.#ownRate = checkSampleRate(channels.sampleRate);
      if (rate !== undefined && rate !== this.#ownRate) {
        this.#resampler = await (await import('./resampler.js')).Resampler.create(this.#ownRate, rate);
      }
    } else if (samples.length > 0 && channels.sampleRate !== this.#ownRate) {
      throw invalidInput(`its sample rate changes from ${this.#ownRate} Hz to ${channels.sampleRate} Hz`);
    }
    return { samples: this.#resampler?.push(samples, last) ?? samples, sampleRate: rate ?? this.#ownRate };
  }
}

function mixDown(channels: readonly Float32Array[]): Float32Array {
  const mix = new Float32Array(channels[0]?.length ?? 0);
  const share = 1 / channels.length;
  for (const channel of channels) {
    for (let index = 0; index < mix.length; index++) {
      mix[index] = (mix[index] as number) + share * (channel[index] as number);
    }
  }
  return mix;
}
