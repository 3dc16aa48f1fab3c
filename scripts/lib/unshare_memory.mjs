const IMPORT_SECTION = 2;
const [FUNCTION, MEMORY] = [0, 2];
const SHARED_FLAG = 2;

/**
 * A copy of a wasm module that imports an ordinary memory in place of a shared one. Atomic instructions are valid on
 * either, so one bit is the whole difference.
 * @param {Uint8Array} module
 * @returns {Uint8Array}
 */
export function unshareMemory(module) {
  const bytes = Uint8Array.from(module);
  let at = 8;
  const readByte = () => {
    const byte = bytes[at++];
    if (byte === undefined) {
      throw new Error('The module imports no memory.');
    }
    return byte;
  };
  const readNumber = () => {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = readByte();
      value += (byte % 128) * scale;
    }
    return value;
  };
  const skipSized = () => {
    const size = readNumber();
    at += size;
  };

  while (readByte() !== IMPORT_SECTION) {
    skipSized();
  }
  readNumber();
  for (let left = readNumber(); left > 0; left--) {
    skipSized();
    skipSized();
    const kind = readByte();
    if (kind === MEMORY) {
      const flags = readByte();
      bytes[at - 1] = flags & ~SHARED_FLAG;
      return bytes;
    }
    if (kind !== FUNCTION) {
      throw new Error(`Cannot skip an import of kind ${kind}.`);
    }
    readNumber();
  }
  throw new Error('The module imports no memory.');
}
