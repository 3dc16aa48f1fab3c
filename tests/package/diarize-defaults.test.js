import { createDiarizer } from 'milrun/audio';
import { createHash } from 'node:crypto';
import { expectTurns, maskedToneEmbedder, toneSegmenter, voices } from '../support/audio.js';
import { serve } from '../support/server.js';
import { expectError, write } from './support.js';

const REPO = 'argmaxinc/speakerkit-coreml';
const COMMIT = 'a'.repeat(40);
const SEGMENTER = 'speaker_segmenter/pyannote-v3/W8A16/SpeakerSegmenter.mlmodelc';
const EMBEDDER = 'speaker_embedder/pyannote-v3/W8A16/SpeakerEmbedder.mlmodelc';

/** Answers as the hub would for a repository that holds these models. */
function serveHub(models) {
  const files = Object.entries(models).flatMap(([folder, model]) =>
    Object.entries(model).map(([name, contents]) => [`${folder}/${name}`, Buffer.from(contents)]),
  );
  const entries = files.map(([path, bytes]) => {
    const lfs = { oid: createHash('sha256').update(bytes).digest('hex') };
    return { type: 'file', path, size: bytes.length, lfs };
  });
  const intercept = ({ url }, response) => {
    const [, kind, folder] = new RegExp(`^/api/models/${REPO}/(revision|tree)/\\w+/?([^?]*)`).exec(url) ?? [];
    const answer = kind === 'tree' ? entries.filter(({ path }) => path.startsWith(folder)) : { sha: COMMIT };
    return kind !== undefined && response.end(JSON.stringify(answer));
  };
  return serve({ [`/${REPO}/resolve/${COMMIT}/`]: write(Object.fromEntries(files)) }, { intercept });
}

test("with no models named, SpeakerKit's come from the hub", async () => {
  const hub = await serveHub({ [SEGMENTER]: toneSegmenter(), [EMBEDDER]: maskedToneEmbedder() });
  const diarizer = await createDiarizer({ hub: { endpoint: hub.url, cache: false } }).finally(() => hub.close());
  const turns = [
    [0, 1, 12],
    [1, 13, 24],
  ];
  expectTurns(await diarizer.diarize(voices(25, turns)).finally(() => diarizer.dispose()), turns);
});

test('a failed download says what failed and how to name local models', async () => {
  const hub = await serveHub({ [SEGMENTER]: toneSegmenter() });
  await expectError(
    createDiarizer({ hub: { endpoint: hub.url, cache: false } }).finally(() => hub.close()),
    'source',
    /default embedder.*SpeakerEmbedder.mlmodelc is missing.*--segmenter and --embedder/,
  );
});
