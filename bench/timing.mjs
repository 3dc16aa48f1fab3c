// Shared by Node and the page.

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/**
 * The median time of a call in milliseconds, once the engine has had time to optimise it.
 * @param {() => Promise<unknown>} run
 * @param {number} seconds to spend measuring
 */
export async function warmTime(run, seconds) {
  for (const end = performance.now() + 500 * seconds; performance.now() < end;) {
    await run();
  }
  const times = [];
  for (const end = performance.now() + 1000 * seconds; times.length < 3 || performance.now() < end;) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return median(times);
}
