import { inspectModel } from 'milrun';
import { takeSteps } from './control.js';
import { runDense } from './dense.js';

takeSteps({
  twoModels: () => Promise.all([runDense('/dense.mlmodelc'), runDense('/dense.mlmodelc')]),
  inspect: async () => (await inspectModel('/dense.mlmodelc')).ops.map(({ type }) => type),
  zip: () => runDense('/dense.zip'),
  hub: (options) => runDense('hf:owner/repo', { hub: options }),
  gpu: () => runDense('/dense.mlmodelc', { backend: 'webgpu' }).catch(({ code }) => code),
  ownWorker: () =>
    new Promise((resolve, reject) => {
      const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
    }),
  async audio() {
    const { createVocoder, readAudio } = await import('milrun/audio');
    const vocoder = await createVocoder('/vocoder.mlmodelc', { preset: 'hifigan' });
    const { samples } = await vocoder.vocode(await vocoder.mel(await readAudio('/sweep.flac')));
    return [...samples.subarray(1000, 1008)];
  },
});
