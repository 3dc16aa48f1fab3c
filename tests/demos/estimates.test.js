import { buildSync } from 'esbuild';

async function importSource(path) {
  const [{ text }] = buildSync({ entryPoints: [path], bundle: true, format: 'esm', write: false }).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(text)}`);
}

const { headStart } = await importSource('demos/vocode/head-start.ts');
const { planChunks } = await importSource('web/audio/vocode/chunks.ts');
const { describeTimeLeft, TimeLeft } = await importSource('demos/shared/time-left.ts');

/** When each piece of a minute of HiFT's stream arrives at this speed, and when the page would start to play. */
function simulate(speed) {
  const [frames, frameSeconds] = [3000, 0.02];
  const lengths = { most: 1000, atLeast: (wanted) => wanted };
  let [now, start] = [0, Infinity];
  const pieces = Array.from(planChunks(frames, lengths, 24, 128, 1000), ({ length, from, to }) => {
    const lastCost = (length * frameSeconds) / speed;
    const [total, made, lastPiece] = [frames, to, to - from].map((count) => count * frameSeconds);
    now += lastCost;
    start = start <= now ? start : now + headStart({ total, made, lastPiece, lastCost });
    return { arrival: now, due: from * frameSeconds };
  });
  return { pieces, start };
}

test.each([0.3, 0.9, 1.2, 2, 10])('at %d times real time, playback starts early and never runs dry', (speed) => {
  const { pieces, start } = simulate(speed);
  expect(pieces.filter(({ arrival, due }) => arrival > start + due)).toEqual([]);
  expect(start).toBeLessThan(pieces.at(-1).arrival);
});

test('a fast vocoder is heard from its first piece', () => {
  const { pieces, start } = simulate(3);
  expect(start).toBe(pieces[0].arrival);
});

test('the time left follows the pace, and counts down between reports', () => {
  const left = new TimeLeft();
  left.update(0, 5000);
  expect(left.seconds(6000)).toBeUndefined();
  left.update(0.25, 35_000);
  const texts = [35_000, 120_000, 130_000].map((time) => describeTimeLeft(left.seconds(time)));
  expect(texts).toEqual(['about 1 min 30 s left', 'about 5 s left', '']);
});
