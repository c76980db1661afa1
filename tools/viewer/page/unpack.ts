// Reads what pack.c writes.

export function decode(text: string): ArrayBuffer {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = letters.charCodeAt(k);
  return bytes.buffer;
}

export const doubles = (text: string): Float64Array => new Float64Array(decode(text));

/** Fills `numbers` from the run at `offset`, and returns the offset of the next. */
export function unpack(bytes: ArrayBuffer, offset: number, precision: number, numbers: Float64Array): number {
  const count = numbers.length;
  if (precision === 8) {
    numbers.set(new Float64Array(bytes, offset, count));
    return offset + 8 * count;
  }
  const [low, step] = new Float64Array(bytes, offset, 2);
  const codes =
    precision === 2 ? new Uint16Array(bytes, offset + 16, count) : new Uint8Array(bytes, offset + 16, count);
  const missing = 256 ** precision - 1;
  for (let k = 0; k < count; k++) numbers[k] = codes[k] === missing ? NaN : low + step * codes[k];
  return offset + 16 + Math.ceil((count * precision) / 8) * 8;
}
