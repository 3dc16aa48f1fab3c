import { MilrunError } from '../../errors.js';
import type { Model, ModelSource, Progress } from '../../types.js';
import type { Platform } from '../platform.js';
import type { DiarizerOptions } from '../types.js';

const SPEAKERKIT = 'hf:argmaxinc/speakerkit-coreml';
const DEFAULT_MODELS = {
  segmenter: `${SPEAKERKIT}/speaker_segmenter/pyannote-v3/W8A16/SpeakerSegmenter.mlmodelc`,
  embedder: `${SPEAKERKIT}/speaker_embedder/pyannote-v3/W8A16/SpeakerEmbedder.mlmodelc`,
};

type Role = keyof typeof DEFAULT_MODELS;

/** Loads both at once. If either fails, neither stays loaded. */
export async function loadDiarizerModels(
  { loadModel }: Platform,
  { segmenter, embedder, signal, onProgress, ...options }: DiarizerOptions,
): Promise<Record<Role, Model>> {
  const stop = new AbortController();
  const progress = new Map<Role, Progress>();
  const load = async (role: Role, source: ModelSource | undefined): Promise<Model> => {
    try {
      return await loadModel(source ?? DEFAULT_MODELS[role], {
        ...options,
        signal: signal ? AbortSignal.any([signal, stop.signal]) : stop.signal,
        onProgress: (latest) => onProgress?.(combine([...progress.set(role, latest).values()])),
      });
    } catch (error) {
      stop.abort(error instanceof MilrunError ? explain(error, role, source === undefined) : error);
      throw error;
    }
  };
  const results = await Promise.allSettled([load('segmenter', segmenter), load('embedder', embedder)]);
  const models = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  const [first, second] = models;
  if (!first || !second) {
    await first?.dispose();
    throw stop.signal.reason;
  }
  return { segmenter: first, embedder: second };
}

function combine(parts: Progress[]): Progress {
  return {
    phase: parts.length > 1 && parts.every(({ phase }) => phase === 'prepare') ? 'prepare' : 'read',
    loaded: parts.reduce((sum, { loaded }) => sum + loaded, 0),
    total: parts.reduce((sum, { total }) => sum + total, 0),
  };
}

function explain(cause: MilrunError, role: Role, isDefault: boolean): MilrunError {
  const message = isDefault
    ? `cannot load the default ${role}: ${cause.message}. To use local models, name them ` +
      'with --segmenter and --embedder, or with the segmenter and embedder options'
    : `cannot load the ${role}: ${cause.message}`;
  return new MilrunError(cause.code, message, { cause });
}
