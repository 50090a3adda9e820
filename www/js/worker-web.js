// A worker in a browser, whose roots are blobs.

import {serve} from './station.js';

const CHUNK_BYTES = 2 << 20;
const CHUNKS_AHEAD = 3;

/** @type {{readAsArrayBuffer(blob: Blob): ArrayBuffer}} */
const reader = new /** @type {any} */ (globalThis).FileReaderSync();

export const handle = serve((message, transfer) => postMessage(message, {transfer}), {
  read: (/** @type {Blob} */ blob, offset, length) =>
    new Uint8Array(reader.readAsArrayBuffer(blob.slice(offset, offset + length))),

  async *stream(blob, {offset, size}) {
    const bytes = blob.slice(offset, offset + size).stream().getReader({mode: 'byob'});
    // The browser fills the buffers that wait here while the engine parses the one before them.
    const waiting = Array.from({length: CHUNKS_AHEAD}, () => bytes.read(new Uint8Array(CHUNK_BYTES)));
    for (;;) {
      const {done, value} = await /** @type {(typeof waiting)[0]} */ (waiting.shift());
      if (done) return;
      yield value;
      waiting.push(bytes.read(new Uint8Array(value.buffer)));
    }
  },

  hold: (bytes) => new Blob([bytes]),
  join: (pieces) => new Blob(pieces),
});
