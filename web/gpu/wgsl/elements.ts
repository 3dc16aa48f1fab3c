// Kernels with one invocation for each element of their result.
import type { ShaderKey } from '../shader-key.js';
import { formula } from './element-ops.js';
import { weightReader } from './weights.js';

const eachElement = (body: string): string => `
  fn run(group: i32, thread: i32) {
    let index = group * THREADS + thread;
    if (index >= u.count) { return; }
    ${body}
  }`;

/** Counts a negative index from the end, then clamps. */
const RESOLVE_INDEX = `
  fn resolve(word: u32) -> i32 {
    let index = as_int(word);
    return clamp(select(index, index + u.size, index < 0), 0, u.size - 1);
  }`;

export const map = (key: ShaderKey): string =>
  formula(key) +
  eachElement(`
    let at = locate(index);
    store_out(at, formula(0, at));`);

export const gather = (): string =>
  RESOLVE_INDEX +
  eachElement(`
    let row = index / u.inner;
    let at = vec4i(0, row / u.picks, row % u.picks, index - row * u.inner);
    let picked = resolve(load_indices(vec4i(0, at.y / u.batch_size, at.zw)));
    store_out(at, load_source(vec4i(at.xy, picked, at.w)));`);

/** Writes only the rows that lie in the bound piece of the weight. */
export const weightRows = (key: ShaderKey): string =>
  RESOLVE_INDEX +
  weightReader(key) +
  eachElement(`
    let at = vec4i(0, 0, index / u.columns, index % u.columns);
    let row = resolve(load_indices(vec4i(at.xyz, 0))) - u.first_row;
    if (row < 0 || row >= u.weight_rows) { return; }
    open_panel(0, row / 8);
    let values = panel_column(at.w);
    store_out(at, bits_of(select(values[0], values[1], (row & 4) != 0)[row & 3]));`);

const SUM = { start: '0.0', next: 'total + value', end: 'total' };
const WINDOWS = {
  depthwise: {
    ...SUM,
    start: 'float_bias(vec4i(0, 0, 0, at.w))',
    next: 'total + value * float_coefficients(vec4i(0, 0, (z * u.taps.y + y) * u.taps.z + x, at.w))',
  },
  max: { ...SUM, start: 'as_float(SIGN | INFINITY)', next: 'select(total, value, value > total)' },
  sum: SUM,
  meanOfWindow: { ...SUM, end: 'total / volume(u.taps.xyz)' },
  meanOfInside: { ...SUM, end: 'total / volume(max(last - first, vec3i(1)))' },
};

/** A window that slides over [pixels, channels], each channel by itself. Only the taps inside the input are visited. */
export function slide(key: ShaderKey): string {
  const { start, next, end } = key.pick('option', WINDOWS);
  return `
    ${formula(key)}
    fn volume(sizes: vec3i) -> f32 { return f32(sizes.x) * f32(sizes.y) * f32(sizes.z); }

    fn taps_before(distance: vec3i) -> vec3i {
      return select(min((distance - 1) / u.dilation.xyz + 1, u.taps.xyz), vec3i(), distance <= vec3i());
    }
    ${eachElement(`
      let at = vec4i(0, 0, index / u.channels, index % u.channels);
      let pixel = unravel(at.z, vec4i(u.count, u.output.xyz));
      let origin = pixel.yzw * u.stride.xyz - u.padding.xyz;
      let first = taps_before(-origin);
      let last = taps_before(u.input.xyz - origin);
      var total = ${start};
      for (var z = first.x; z < last.x; z++) {
        for (var y = first.y; y < last.y; y++) {
          for (var x = first.z; x < last.z; x++) {
            let tap = origin + vec3i(z, y, x) * u.dilation.xyz;
            let row = ((pixel.x * u.input.x + tap.x) * u.input.y + tap.y) * u.input.z + tap.z;
            let value = float_source(vec4i(0, 0, row, at.w));
            total = ${next};
          }
        }
      }
      store_out(at, formula(bits_of(${end}), at));`)}`;
}
