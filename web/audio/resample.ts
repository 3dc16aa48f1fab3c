import { checkAudio, finiteSlice } from './checks.js';
import type { Channels } from './dsp/converter.js';
import type { Dsp } from './dsp/dsp.js';
import { allocateSamples } from './sample-buffer.js';
import type { Audio } from './types.js';

const BLOCK_SAMPLES = 1 << 18;

/** Averages the channels and converts them to `rate`. */
export async function convertChannels(
  dsp: Dsp,
  { channelData, sampleRate }: Channels,
  rate: number,
  report?: (fraction: number) => void,
): Promise<Audio> {
  const length = channelData[0]?.length ?? 0;
  const samples = allocateSamples(Math.ceil((length * rate) / sampleRate));
  for (let start = 0, filled = 0; start < length; start += BLOCK_SAMPLES) {
    const end = Math.min(start + BLOCK_SAMPLES, length);
    const blocks = channelData.map((channel) => finiteSlice({ samples: channel, sampleRate }, start, end));
    const converted = await dsp.call('convert', { channelData: blocks, sampleRate }, rate, end === length);
    samples.set(converted.samples, filled);
    filled += converted.samples.length;
    report?.(end / length);
  }
  return { samples, sampleRate: rate };
}

/** The caller's audio at `rate`, which is the same object if it already is. */
export async function resample(dsp: Dsp, audio: Audio, rate: number, report?: (done: number) => void): Promise<Audio> {
  checkAudio(audio);
  const { samples, sampleRate } = audio;
  return sampleRate === rate ? audio : convertChannels(dsp, { channelData: [samples], sampleRate }, rate, report);
}
