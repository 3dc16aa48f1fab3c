import type { MelSettings } from '../dsp/kernels.js';
import type { PresetName } from '../types.js';

export const MEL_BANDS = 80;

/** @internal */
export interface Preset {
  readonly mel: MelSettings;
  /** How many frames on each side affect a frame's samples, at most. */
  readonly context: number;
  /** Its sine source starts each run at a new phase, so chunks do not simply join. */
  readonly hasSource: boolean;
}

const HIFIGAN_MEL = { bands: MEL_BANDS, lowestHz: 0, highestHz: 8000, powerOffset: 1e-9, floor: 1e-5, logBase: Math.E };

/** @internal */
export const PRESETS: Readonly<Record<PresetName, Preset>> = {
  hift: {
    mel: { ...HIFIGAN_MEL, sampleRate: 24000, fftSize: 1920, hop: 480, padding: 720 },
    context: 24,
    hasSource: true,
  },
  hifigan: {
    mel: { ...HIFIGAN_MEL, sampleRate: 22050, fftSize: 1024, hop: 256, padding: 384 },
    context: 32,
    hasSource: false,
  },
  speecht5: {
    mel: {
      sampleRate: 16000,
      fftSize: 1024,
      hop: 256,
      padding: 512,
      bands: MEL_BANDS,
      lowestHz: 80,
      highestHz: 7600,
      powerOffset: 0,
      floor: 1e-10,
      logBase: 10,
    },
    context: 32,
    hasSource: false,
  },
};

export const PRESET_NAMES = Object.keys(PRESETS) as readonly PresetName[];

export function isPresetName(name: unknown): name is PresetName {
  return PRESET_NAMES.includes(name as PresetName);
}
