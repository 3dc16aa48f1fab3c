// Writes small random models as MIL text, with a note for each input of how to draw its values.
import { textModel } from '../../support/models.js';
import { seeded } from './random.js';

const count = (shape) => shape.reduce((product, size) => product * size, 1);
const type = (dtype, shape) => (shape.length > 0 ? `tensor<${dtype}, [${shape}]>` : dtype);

export const literal = (dtype, shape, values) => `${type(dtype, shape)}(${shape.length > 0 ? `[${values}]` : values})`;
export const int = (value) => `int32(${value})`;
export const ints = (values) => literal('int32', [values.length], values);
export const float = (value) => `fp32(${value})`;
export const text = (value) => `string("${value}")`;
export const flag = (value) => `bool(${value})`;

export const ENCODINGS = ['fp32', 'fp16', 'large fp16', 'int8', 'int4', 'palette8', 'palette4'];

export class Sketch {
  inputs = {};
  #lines = [];

  constructor(seed) {
    this.random = seeded(seed);
  }

  /** From `least` to `most`, inclusive. */
  size(least, most) {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  sizes(rank, least, most) {
    return Array.from({ length: rank }, () => this.size(least, most));
  }

  /** `draw` is { range: [least, most] } or { values }, where a value may be a string such as 'NaN'. */
  input(shape, draw = { range: [-1, 1] }, dtype = 'fp32') {
    const name = `in${Object.keys(this.inputs).length}`;
    this.inputs[name] = { dtype, shape, ...draw };
    return name;
  }

  /** Only the result's rank is declared. Several results are a list of ranks. */
  op(name, ranks, args, dtype = 'fp32') {
    const results = [ranks].flat().map((rank, index) => [`v${this.#lines.length}_${index}`, Array(rank).fill('?')]);
    const list = Object.entries(args).map(([key, value]) => `${key} = ${Array.isArray(value) ? `(${value})` : value}`);
    this.#lines.push(`${results.map(([id, shape]) => `${type(dtype, shape)} ${id}`)} = ${name}(${list});`);
    return Array.isArray(ranks) ? results.map(([id]) => id) : results[0][0];
  }

  floats(shape, scale = 1, dtype = 'fp32') {
    return literal(
      dtype,
      shape,
      this.#draw(shape, () => ((this.random() * 2 - 1) * scale).toFixed(5)),
    );
  }

  /** A constant whose rows keep their input's size. 'int4' takes blocks of 4 along its second axis. */
  weight(shape, encoding) {
    const scale = 1 / Math.sqrt(count(shape.slice(1)));
    const codes = (dtype, least, most) =>
      literal(
        dtype,
        shape,
        this.#draw(shape, () => this.size(least, most)),
      );
    const blocks = (...leading) => shape.map((_, axis) => leading[axis] ?? 1);
    const quantized = (data, scales) => ['constexpr_blockwise_shift_scale', `data = ${data}, scale = ${scales}`];
    const palette = (bits, palettes) => [
      'constexpr_lut_to_dense',
      `indices = ${codes(`uint${bits}`, 0, 2 ** bits - 1)}, lut = ${this.floats([...blocks(palettes), 2 ** bits, 1], scale)}`,
    ];
    const compress = {
      int8: () => quantized(codes('int8', -128, 127), this.floats(blocks(shape[0]), scale / 100)),
      int4: () => quantized(codes('int4', -8, 7), this.floats(blocks(shape[0], shape[1] / 4), scale / 8)),
      palette8: () => palette(8, shape[0] % 3 === 0 ? 3 : 1),
      palette4: () => palette(4, shape[0] % 16 === 0 ? 2 : 1),
    }[encoding];
    if (!compress) {
      return this.floats(shape, encoding === 'large fp16' ? 500 : scale, encoding.slice(-4));
    }
    const [op, args] = compress();
    const name = `w${this.#lines.length}`;
    this.#lines.push(`${type('fp32', shape)} ${name} = ${op}(${args});`);
    return name;
  }

  files(outputs) {
    const parameters = Object.entries(this.inputs).map(([name, { dtype, shape }]) => `${type(dtype, shape)} ${name}`);
    return textModel(parameters.join(', '), this.#lines.join('\n'), [outputs].flat().join(', '));
  }

  #draw(shape, next) {
    return Array.from({ length: count(shape) }, next);
  }
}
