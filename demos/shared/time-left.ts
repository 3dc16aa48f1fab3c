import { formatDuration } from './format.js';

/** Before this much has been timed, an estimate would mostly reflect start-up costs. */
const LEAST_TIMED_MS = 500;

/** Extends the pace between the first report of progress and the latest. Times are in milliseconds. */
export class TimeLeft {
  #first: { fraction: number; time: number } | undefined;
  #end: number | undefined;

  update(fraction: number, time: number): void {
    this.#first ??= { fraction, time };
    const [done, spent] = [fraction - this.#first.fraction, time - this.#first.time];
    if (done >= 0.03 || (done > 0 && spent > 10 * LEAST_TIMED_MS)) {
      this.#end = spent < LEAST_TIMED_MS ? undefined : time + ((1 - fraction) * spent) / done;
    }
  }

  /** Undefined while it is too early to tell, and once the estimate has proved too short. */
  seconds(time: number): number | undefined {
    return this.#end !== undefined && this.#end > time ? (this.#end - time) / 1000 : undefined;
  }
}

export function describeTimeLeft(seconds: number | undefined): string {
  if (seconds === undefined) {
    return '';
  }
  const rounded = seconds < 59 ? `${Math.ceil(seconds)} s` : formatDuration(10 * Math.ceil(seconds / 10));
  return `about ${rounded} left`;
}
