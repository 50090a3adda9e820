// Writes protobuf fields as arrays of bytes.

/** @type {(value: number) => number[]} */
export const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
export const int = (/** @type {number} */ field, /** @type {number} */ value) => [field * 8, ...varint(value)];
export const header = (/** @type {number} */ field, /** @type {number} */ length) => [field * 8 + 2, ...varint(length)];
export const message = (/** @type {number} */ field, /** @type {number[]} */ bytes) => header(field, bytes.length).concat(bytes);
export const text = (/** @type {number} */ field, /** @type {string} */ value) => message(field, [...Buffer.from(value)]);
