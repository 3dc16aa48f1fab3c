import type { Speaker } from 'milrun/audio';

const similarity = (a: Speaker, b: Speaker): number =>
  a.embedding.reduce((sum, value, index) => sum + value * (b.embedding[index] ?? 0), 0);

/** Labels change when the speakers are counted again, so each name moves to the voice most like its old one. */
export function carryNames(
  names: ReadonlyMap<string, string>,
  before: readonly Speaker[],
  after: readonly Speaker[],
): Map<string, string> {
  const pairs = before
    .filter(({ speaker }) => names.get(speaker))
    .flatMap((from) => after.map((to) => ({ from: from.speaker, to: to.speaker, score: similarity(from, to) })))
    .sort((a, b) => b.score - a.score);
  const waiting = new Map(names);
  const carried = new Map<string, string>();
  for (const { from, to } of pairs) {
    const name = waiting.get(from);
    if (name && !carried.has(to)) {
      carried.set(to, name);
      waiting.delete(from);
    }
  }
  return carried;
}
