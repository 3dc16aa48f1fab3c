/** What a vocoder has made so far. All in seconds. */
export interface Pace {
  /** Of the whole audio. */
  readonly total: number;
  readonly made: number;
  readonly lastPiece: number;
  /** The time that making the last piece took. */
  readonly lastCost: number;
}

// A stream's pieces grow, so each wait is longer than the one before.
const GROWTH = 1.5;
const LONGEST_PIECE = 20;
const CAUTION = 1.2;

/** How many seconds playback has to wait so that, at this pace, every piece is there before it is due. */
export function headStart({ total, made, lastPiece, lastCost }: Pace): number {
  const costPerSecond = (CAUTION * lastCost) / lastPiece;
  let wait = 0;
  for (let due = made, piece = lastPiece; due < total; due += piece) {
    piece = Math.min(GROWTH * piece, LONGEST_PIECE);
    const arrival = (Math.min(due + piece, total) - made) * costPerSecond;
    wait = Math.max(wait, arrival - due);
  }
  return wait;
}
