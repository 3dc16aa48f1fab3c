import { invalidInput, MilrunError } from '../../errors.js';
import { isNpy } from '../../formats/npy.js';
import { checkSampleRate, findNotFinite } from '../checks.js';
import type { Codec } from '../dsp/converter.js';
import { type Dsp, withDsp } from '../dsp/dsp.js';
import type { Platform } from '../platform.js';
import { convertChannels } from '../resample.js';
import { SampleBuffer } from '../sample-buffer.js';
import type { Audio, ReadAudioOptions } from '../types.js';
import type { InputFile } from './input-file.js';
import { isWav, locateWavData } from './wav.js';

const HEAD_BYTES = 4096;
const COMPRESSED_CODECS: readonly string[] = ['flac', 'mp3', 'opus', 'oga'] satisfies Codec[];
/** Either is some seconds of audio. */
const BLOCK_BYTES = { wav: 1 << 20, compressed: 1 << 16 };
const KNOWN_FORMATS = 'WAV, FLAC, MP3, Ogg Opus or Ogg Vorbis';

/** The part of a file that its decoder gets. */
interface Stream {
  codec: Codec;
  header?: Uint8Array;
  start: number;
  end: number;
  sampleRate?: number;
}

export async function readAudioFile(platform: Platform, file: InputFile, options: ReadAudioOptions): Promise<Audio> {
  const { sampleRate, signal, onProgress } = options;
  if (sampleRate !== undefined) {
    checkSampleRate(sampleRate);
  }
  const report = (fraction: number): void => onProgress?.({ stage: 'decode', fraction });
  try {
    const stream = await findStream(file);
    return await withDsp(platform.startProcessor, signal, async (dsp) => {
      if (typeof stream !== 'string') {
        return decodeStream(dsp, file, stream, sampleRate, report);
      }
      const channels = await platform.decodeOther?.(await file.read(0, file.size), sampleRate).catch(() => undefined);
      if (!channels) {
        throw invalidInput(`${stream}; convert it to ${KNOWN_FORMATS}`);
      }
      return convertChannels(dsp, channels, channels.sampleRate, report);
    });
  } catch (error) {
    throw error instanceof MilrunError && error.code === 'invalid-input'
      ? invalidInput(`cannot decode ${file.name}: ${error.message}`)
      : error;
  }
}

/** For a format that no library here decodes, says what the file is instead. */
async function findStream(file: InputFile): Promise<Stream | string> {
  const head = await file.read(0, HEAD_BYTES);
  if (head.length === 0 || isNpy(head)) {
    throw invalidInput(head.length === 0 ? 'it is empty' : 'it is a .npy array, not an audio file');
  }
  if (isWav(head)) {
    return { codec: 'wav', ...(await locateWavData(file)) };
  }
  const { default: audioType, skipId3 } = await import('audio-type');
  // A tag with a picture is longer than the head.
  const start = skipId3(head);
  const type = audioType(await file.read(start, start + HEAD_BYTES)) ?? (start > 0 ? 'mp3' : undefined);
  if (type !== undefined && COMPRESSED_CODECS.includes(type)) {
    return { codec: type as Codec, start, end: file.size };
  }
  return type === undefined
    ? 'it is not in a known audio format'
    : `its format, ${type.toUpperCase()}, is not supported`;
}

async function decodeStream(
  dsp: Dsp,
  file: InputFile,
  { codec, header, start, end, sampleRate: declaredRate }: Stream,
  rate: number | undefined,
  report: (fraction: number) => void,
): Promise<Audio> {
  const buffer = new SampleBuffer();
  const take = async (bytes: Uint8Array | undefined, fraction: number): Promise<number> => {
    const { samples, sampleRate } = await dsp.call('decode', codec, bytes, rate);
    if (findNotFinite(samples) >= 0) {
      throw invalidInput('it holds samples that are NaN or infinite');
    }
    buffer.append(samples, fraction);
    report(fraction);
    return sampleRate;
  };
  if (header) {
    await take(header, 0);
  }
  const blockBytes = codec === 'wav' ? BLOCK_BYTES.wav : BLOCK_BYTES.compressed;
  for (let at = start; at < end; at += blockBytes) {
    const until = Math.min(at + blockBytes, end);
    await take(await file.read(at, until), (until - start) / (end - start));
  }
  const sampleRate = await take(undefined, 1);
  const samples = buffer.finish();
  if (samples.length === 0 && declaredRate === undefined) {
    throw invalidInput(`it starts like ${codec === 'oga' ? 'Ogg' : codec.toUpperCase()}, but no audio in it decodes`);
  }
  return { samples, sampleRate: sampleRate || checkSampleRate(declaredRate ?? 0) };
}
