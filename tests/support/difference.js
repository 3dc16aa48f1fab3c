/**
 * The largest difference, as a share of the largest expected magnitude. NaN if there is one.
 * @param {ArrayLike<number>} actual
 * @param {Float32Array | Int32Array} expected
 */
export function relativeError(actual, expected) {
  let difference = 0;
  let largest = 0;
  expected.forEach((value, index) => {
    difference = Math.max(difference, Math.abs(value - (actual[index] ?? NaN)));
    largest = Math.max(largest, Math.abs(value));
  });
  return difference / largest;
}
