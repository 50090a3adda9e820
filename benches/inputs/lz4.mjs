// A greedy LZ4 block compressor, since Node has none.

const MIN_MATCH = 4;
const MAX_DISTANCE = 65_535;
/** The format wants the last bytes of a block as literals. */
const LITERAL_TAIL = 12;

/** @param {Buffer} input */
export function compressBlock(input) {
  const output = Buffer.allocUnsafe(input.length + Math.ceil(input.length / 255) + 16);
  const latest = new Int32Array(1 << 14).fill(-1);
  let written = 0;
  let literalsFrom = 0;

  /** @param {number} length of which the token has held 15 */
  function writeLongLength(length) {
    if (length < 15) return;
    let rest = length - 15;
    for (; rest >= 255; rest -= 255) output[written++] = 255;
    output[written++] = rest;
  }

  /**
   * @param {number} end
   * @param {number} matchLength beyond the least
   */
  function writeLiterals(end, matchLength) {
    output[written++] = (Math.min(end - literalsFrom, 15) << 4) | Math.min(matchLength, 15);
    writeLongLength(end - literalsFrom);
    for (let at = literalsFrom; at < end; at++) output[written++] = input[at];
  }

  const lastMatchEnd = input.length - LITERAL_TAIL;
  for (let at = 0; at < lastMatchEnd - MIN_MATCH; ) {
    const word = input.readInt32LE(at);
    const slot = Math.imul(word, 0x9e3779b1) >>> 18;
    const earlier = latest[slot];
    latest[slot] = at;
    if (earlier < 0 || at - earlier > MAX_DISTANCE || input.readInt32LE(earlier) !== word) {
      at++;
      continue;
    }
    let length = MIN_MATCH;
    while (at + length < lastMatchEnd && input[earlier + length] === input[at + length]) length++;
    writeLiterals(at, length - MIN_MATCH);
    written = output.writeUInt16LE(at - earlier, written);
    writeLongLength(length - MIN_MATCH);
    at += length;
    literalsFrom = at;
  }
  writeLiterals(input.length, 0);
  return output.subarray(0, written);
}
