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
/** Room for a cover picture. A decoder that has lost its way only hoards more bytes, ever more slowly. */
const MOST_BYTES_WITHOUT_AUDIO = 20 << 20;
const KNOWN_FORMATS = 'WAV, FLAC, MP3, Ogg Opus or Ogg Vorbis';

/** The part of a file that its decoder gets. */
interface Stream {
  codec: Codec;
  header?: Uint8Array;
  start: number;
  end: number;
  /** What the header says, where it can be relied on. */
  sampleRate?: number;
  seconds?: number;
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
  const body = await file.read(start, start + HEAD_BYTES);
  const type = audioType(body) ?? (start > 0 ? 'mp3' : undefined);
  if (type !== undefined && COMPRESSED_CODECS.includes(type)) {
    return { codec: type as Codec, start, end: file.size, seconds: flacSeconds(body) };
  }
  return type === undefined
    ? 'it is not in a known audio format'
    : `its format, ${type.toUpperCase()}, is not supported`;
}

/** From STREAMINFO, which has 20 bits of rate and 36 of length. The length is 0 if the encoder did not know it. */
function flacSeconds(head: Uint8Array<ArrayBuffer>): number | undefined {
  if (head.length < 26 || String.fromCharCode(...head.subarray(0, 4)) !== 'fLaC') {
    return undefined;
  }
  const fields = new DataView(head.buffer).getBigUint64(18);
  return Number(BigInt.asUintN(36, fields)) / Number(fields >> 44n);
}

async function decodeStream(
  dsp: Dsp,
  file: InputFile,
  { codec, header, start, end, sampleRate: declaredRate, seconds = 0 }: Stream,
  rate: number | undefined,
  report: (fraction: number) => void,
): Promise<Audio> {
  const buffer = new SampleBuffer();
  let bytesWithoutAudio = 0;
  const take = async (bytes: Uint8Array | undefined, fraction: number): Promise<number> => {
    const { samples, sampleRate } = await dsp.call('decode', codec, bytes, rate);
    if (findNotFinite(samples) >= 0) {
      throw invalidInput('it holds samples that are NaN or infinite');
    }
    bytesWithoutAudio = samples.length > 0 ? 0 : bytesWithoutAudio + (bytes?.length ?? 0);
    if (bytesWithoutAudio > MOST_BYTES_WITHOUT_AUDIO) {
      throw invalidInput(`it is damaged: ${bytesWithoutAudio} bytes in a row hold no audio`);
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
  if (samples.length + 1 < seconds * sampleRate) {
    const decoded = (samples.length / sampleRate).toFixed(2);
    throw invalidInput(`it is damaged or cut short: only ${decoded} s of its ${seconds.toFixed(2)} s decode`);
  }
  return { samples, sampleRate: sampleRate || checkSampleRate(declaredRate ?? 0) };
}
