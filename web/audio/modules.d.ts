/** Emscripten's output for audio.wasm, which the build puts in place of this name. */
declare module 'milrun-audio-glue' {
  export { default } from 'milrun-glue';
}

/** SpeexDSP's C interface, in which pointers are numbers. */
declare module '@echogarden/speex-resampler-wasm/simd' {
  export interface Speex {
    HEAPF32: Float32Array;
    HEAPU32: Uint32Array;
    _malloc(bytes: number): number;
    _speex_resampler_init(channels: number, from: number, to: number, quality: number, error: number): number;
    _speex_resampler_skip_zeros(state: number): number;
    _speex_resampler_process_float(
      state: number,
      channel: number,
      input: number,
      inputLength: number,
      output: number,
      outputLength: number,
    ): number;
  }
  export default function createSpeex(): Promise<Speex>;
}

declare module 'audio-type' {
  /** Names a format, such as "mp3", after a file's first bytes. It reads the whole buffer behind them. */
  export default function audioType(head: Uint8Array): string | undefined;
  /** The length of a leading ID3 tag, or 0. */
  export function skipId3(head: Uint8Array): number;
}
