// Cuts a mel into overlapping runs of the lengths that a model takes.

/** The numbers of frames that a model takes. */
export interface Lengths {
  readonly most: number;
  /** The least one that is `frames` or more, or else the most. */
  atLeast(frames: number): number;
}

/** In frames of the mel. The model runs on `length` from `start`, and its samples are kept from `from` up to `to`. */
export interface Chunk {
  start: number;
  length: number;
  from: number;
  to: number;
}

/** Each piece takes longer to play than the next does to make, at twice real time. */
const GROWTH = 1.25;

/**
 * Each kept frame has `context` real frames on both sides, or the mel's own end. Only a mel that is shorter than its
 * one run needs padding. Runs grow from `firstLength` to `longest`, as far as the model allows.
 */
export function* planChunks(
  frames: number,
  lengths: Lengths,
  context: number,
  firstLength: number,
  longest: number,
): Generator<Chunk, void, undefined> {
  const margin = Math.min(context, Math.floor(lengths.most / 3));
  const fitting = (wanted: number): number => lengths.atLeast(Math.min(Math.round(wanted), frames));
  const padded = fitting(frames) > frames;
  for (let from = 0, wanted = firstLength; from < frames; wanted = Math.min(wanted * GROWTH, longest)) {
    const earliest = Math.max(0, from - margin);
    let length = fitting(Math.min(wanted, frames - earliest));
    if (padded && length > frames) {
      // Padding would change the last frames, so shorter runs are better where the model has them.
      length = shorterThan(frames, lengths, 3 * margin) ?? length;
    }
    const start = Math.max(0, Math.min(earliest, frames - length));
    const to = start + length >= frames ? frames : start + length - margin;
    yield { start, length, from, to };
    from = to;
  }
}

/** The longest that the model takes from `least` up to `frames`. */
function shorterThan(frames: number, lengths: Lengths, least: number): number | undefined {
  let longest: number | undefined;
  for (let next = lengths.atLeast(least); next <= frames; next = lengths.atLeast(next + 1)) {
    longest = next;
  }
  return longest;
}
