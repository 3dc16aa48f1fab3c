// NumPy's .npy files: a magic string, a version, a Python dictionary as text, then the elements.
import { invalidInput, type MilrunError } from '../errors.js';

export type NpyData =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

export interface NpyArray {
  /** Row-major, whatever the file's order. float16 is widened to float32, and bool comes as bytes. */
  data: NpyData;
  shape: number[];
  /** As stored, in NumPy's words, such as "float16". */
  dtype: string;
}

const MAGIC = [0x93, ...new TextEncoder().encode('NUMPY')];
const HEADER_ALIGNMENT = 64;

/** By NumPy's type code, whose digit is the size of an element. */
const TYPES = new Map<string, { dtype: string; View: new (buffer: ArrayBuffer) => NpyData }>([
  ['f4', { dtype: 'float32', View: Float32Array }],
  ['f8', { dtype: 'float64', View: Float64Array }],
  ['i1', { dtype: 'int8', View: Int8Array }],
  ['i2', { dtype: 'int16', View: Int16Array }],
  ['i4', { dtype: 'int32', View: Int32Array }],
  ['i8', { dtype: 'int64', View: BigInt64Array }],
  ['u1', { dtype: 'uint8', View: Uint8Array }],
  ['u2', { dtype: 'uint16', View: Uint16Array }],
  ['u4', { dtype: 'uint32', View: Uint32Array }],
  ['u8', { dtype: 'uint64', View: BigUint64Array }],
  ['f2', { dtype: 'float16', View: Uint16Array }],
  ['b1', { dtype: 'bool', View: Uint8Array }],
]);

/** Needs only a file's first six bytes. */
export function isNpy(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

/** `name` is what an error calls the file. */
export function parseNpy(bytes: Uint8Array, name = 'the file'): NpyArray {
  const refuse = (cause: string): MilrunError => invalidInput(`${name} ${cause}`);
  if (!isNpy(bytes)) {
    const isZip = bytes[0] === 0x50 && bytes[1] === 0x4b;
    throw refuse(`is ${isZip ? 'a zip archive, such as .npz or .pt, and ' : ''}not a .npy file from numpy.save`);
  }
  const { header, elements } = splitFile(bytes);
  const descr = /['"]descr['"]\s*:\s*(?:['"]([^'"]{1,20})['"]|\[)/.exec(header);
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header)?.[1];
  const sizes = /['"]shape['"]\s*:\s*\(([\dL,\s]{0,999})\)/.exec(header)?.[1];
  if (!descr || order === undefined || sizes === undefined) {
    throw refuse('has a damaged or incomplete .npy header');
  }
  const code = descr[1] ?? 'records';
  const type = TYPES.get(code.replace(/^[<>|=]/, ''));
  if (!type) {
    throw refuse(`holds ${code === '|O' ? 'Python objects' : `the type ${code}`}, where real numbers are needed`);
  }
  const shape = (sizes.match(/\d+/g) ?? []).map(Number);
  const width = Number(code.at(-1));
  const length = shape.reduce((product, size) => product * size, width);
  if (!(length <= elements.length)) {
    throw refuse(`is cut short: its shape [${shape.join(', ')}] needs ${length} bytes, but it has ${elements.length}`);
  }
  const stored = new Uint8Array(elements.subarray(0, length));
  if (code.startsWith('>')) {
    for (let at = 0; at < length; at += width) {
      stored.subarray(at, at + width).reverse();
    }
  }
  const view = new type.View(stored.buffer);
  const data = type.dtype === 'float16' ? Float32Array.from(view as Uint16Array, widenHalf) : view;
  return { data: order === 'True' ? toRowMajor(data, shape) : data, shape, dtype: type.dtype };
}

export function toNpy({ data, shape }: { data: NpyData; shape: readonly number[] }): Uint8Array<ArrayBuffer> {
  const [code] = [...TYPES].find(([, { View }]) => View.name === data[Symbol.toStringTag]) ?? [];
  const sizes = shape.length === 1 ? `${shape.join()},` : shape.join(', ');
  const fields = `{'descr': '<${code ?? ''}', 'fortran_order': False, 'shape': (${sizes}), }`;
  const prefixLength = MAGIC.length + 4;
  const start = Math.ceil((prefixLength + fields.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
  const headerLength = start - prefixLength;
  const bytes = new Uint8Array(start + data.byteLength);
  bytes.set([...MAGIC, 1, 0, headerLength & 0xff, headerLength >> 8]);
  bytes.set(new TextEncoder().encode(`${fields.padEnd(headerLength - 1)}\n`), prefixLength);
  bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
  return bytes;
}

/** The header's length takes two bytes in version 1 and four in later ones. */
function splitFile(bytes: Uint8Array): { header: string; elements: Uint8Array } {
  const lengthAt = MAGIC.length + 2;
  const start = lengthAt + (bytes[MAGIC.length] === 1 ? 2 : 4);
  const end = start + bytes.subarray(lengthAt, start).reduceRight((length, byte) => length * 256 + byte, 0);
  return { header: new TextDecoder().decode(bytes.subarray(start, end)), elements: bytes.subarray(end) };
}

function widenHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) {
    return fraction ? NaN : sign * Infinity;
  }
  return sign * (exponent ? fraction + 0x400 : 2 * fraction) * 2 ** (exponent - 25);
}

/** From Fortran's order, in which the first axis varies fastest. */
function toRowMajor(data: NpyData, shape: readonly number[]): NpyData {
  const result = data.slice();
  for (let from = 0; from < data.length; from++) {
    let rest = from;
    let to = 0;
    for (const size of shape) {
      to = to * size + (rest % size);
      rest = Math.floor(rest / size);
    }
    result[to] = data[from] as number;
  }
  return result;
}
