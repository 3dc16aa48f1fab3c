// Just enough of protobuf to write Core ML's messages.

function varint(value) {
  const bytes = [];
  for (; value > 127; value = Math.floor(value / 128)) {
    bytes.push(128 + (value % 128));
  }
  return Buffer.from([...bytes, value]);
}

export const float = (value) => ({ fixed32: Buffer.from(Float32Array.of(value).buffer) });

/** Encodes `{ field: value }`. A value is an integer, a string, float(), a nested object or an array of those. */
export function encode(message) {
  const parts = Object.entries(message).flatMap(([field, values]) =>
    [values ?? []].flat().flatMap((value) => {
      if (typeof value === 'number') {
        return [varint(field * 8), varint(value)];
      }
      if (value.fixed32) {
        return [varint(field * 8 + 5), value.fixed32];
      }
      const bytes = typeof value === 'string' ? Buffer.from(value) : encode(value);
      return [varint(field * 8 + 2), varint(bytes.length), bytes];
    }),
  );
  return Buffer.concat(parts);
}
