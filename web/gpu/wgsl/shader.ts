// Writes a shader from its key: the uniforms, bindings and views that all share, and then its kernel.
// Every element is a u32 in memory, whether its bits are a float's or an integer's.
import type { ShaderKey } from '../shader-key.js';
import { elementOps } from './element-ops.js';
import { gather, map, slide, weightRows } from './elements.js';
import { normalize, reduce, softmax } from './lines.js';
import { MATH } from './math.js';
import { strips, tiles } from './products.js';
import { recurrent } from './recurrent.js';

/** Each defines `fn run(group: i32, thread: i32)`. */
const KERNELS = { map, gather, weightRows, slide, reduce, softmax, normalize, tiles, strips, recurrent };

function uniforms(key: ShaderKey): string {
  const fields = key.words('int', 'vector').map(({ kind, value }) => `${value}: ${kind === 'int' ? 'i32' : 'vec4i'},`);
  return `
    struct Uniforms { ${fields.join(' ')} }
    @group(0) @binding(0) var<uniform> u: Uniforms;`;
}

function bindings(key: ShaderKey): string {
  const declarations = key.words('read', 'write').map(({ kind, value }, index) => {
    const access = kind === 'write' ? 'read_write' : 'read';
    const element = value === 'weight' ? 'vec4u' : 'u32';
    return `@group(0) @binding(${index + 1}) var<storage, ${access}> ${value}: array<${element}>;`;
  });
  return declarations.join('\n');
}

function view(key: ShaderKey, name: string): string {
  const binding = new Map(key.pairs('alias')).get(name) ?? name;
  const outer = key.has('option', 'wide') ? ` + dot(u.${name}_outer_strides, outer)` : '';
  const store = `fn store_${name}(at: vec4i, value: u32) { ${binding}[address_${name}(at)] = value; }`;
  return `
    fn address_${name}(at: vec4i) -> i32 { return u.${name}_offset + dot(u.${name}_strides, at)${outer}; }
    fn fetch_${name}(address: i32) -> f32 { return as_float(${binding}[address]); }
    fn load_${name}(at: vec4i) -> u32 { return ${binding}[address_${name}(at)]; }
    fn float_${name}(at: vec4i) -> f32 { return as_float(load_${name}(at)); }
    ${key.has('write', binding) ? store : ''}`;
}

/** `locate` turns an index over the merged axes into a place. The axes before its four stay in `outer`. */
function places(key: ShaderKey): string {
  const outer = `outer = unravel(index / (u.sizes.x * u.sizes.y * u.sizes.z * u.sizes.w), u.outer_sizes);`;
  return `
    var<private> outer: vec4i;

    fn unravel(index: i32, sizes: vec4i) -> vec4i {
      if (index < sizes.w) { return vec4i(0, 0, 0, index); }
      let rows = index / sizes.w;
      let planes = rows / sizes.z;
      let blocks = planes / sizes.y;
      return vec4i(blocks % sizes.x, planes - blocks * sizes.y, rows - planes * sizes.z, index - rows * sizes.w);
    }

    fn locate(index: i32) -> vec4i {
      ${key.has('option', 'wide') ? outer : ''}
      return unravel(index, u.sizes);
    }`;
}

export function shaderSource(key: ShaderKey): string {
  return [
    uniforms(key),
    bindings(key),
    places(key),
    ...key.values('view').map((name) => view(key, name)),
    MATH,
    elementOps(key),
    key.pick('kernel', KERNELS)(key),
    `
    const THREADS = ${key.values('threads').join()};

    // The grid has a second axis only because of the limit on the first, so it may overshoot.
    @compute @workgroup_size(THREADS)
    fn main(
      @builtin(workgroup_id) id: vec3u,
      @builtin(num_workgroups) grid: vec3u,
      @builtin(local_invocation_index) thread: u32,
    ) {
      let group = i32(id.y * grid.x + id.x);
      if (group < u.workgroups) { run(group, i32(thread)); }
    }`,
  ].join('\n');
}
