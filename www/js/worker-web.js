// A worker in a browser, whose roots are blobs.

// Firefox holds a worker's static imports against the policy's `worker-src`, and dynamic ones against `script-src`.
const {serve} = await import('./worker-server.js');

const CHUNK_BYTES = 512 << 10;
const CHUNKS_AHEAD = 3;
const SLICE_BYTES = 4 << 20;

/** @type {{readAsArrayBuffer(blob: Blob): ArrayBuffer}} */
const reader = new /** @type {any} */ (globalThis).FileReaderSync();

/** Chromium collects a stream that only its own pending reads refer to, and then they never end. */
const streaming = new Set();

/** A read costs as much as this many more bytes, and a file's start is read several times to tell its format. */
const LEAST_READ_BYTES = 64 << 10;

/** @type {{blob?: Blob, offset: number, bytes: ArrayBuffer}} */
let latest = {offset: 0, bytes: new ArrayBuffer(0)};

/**
 * Sends a buffer nowhere. During one long call the garbage collector lets hundreds of megabytes of them gather.
 * @param {ArrayBuffer} buffer
 */
function free(buffer) {
  const {port1, port2} = new MessageChannel();
  port2.close();
  port1.postMessage(null, [buffer]);
  port1.close();
}

/**
 * What it gives is good until the next call.
 * @param {Blob} blob
 * @param {number} offset
 * @param {number} length
 */
function read(blob, offset, length) {
  const end = Math.max(offset, Math.min(offset + length, blob.size));
  if (blob !== latest.blob || offset < latest.offset || end > latest.offset + latest.bytes.byteLength) {
    const bytes = reader.readAsArrayBuffer(blob.slice(offset, Math.max(end, offset + LEAST_READ_BYTES)));
    free(latest.bytes);
    latest = {blob, offset, bytes};
  }
  return new Uint8Array(latest.bytes, offset - latest.offset, end - offset);
}

/**
 * The browser fills the buffers that wait here while the engine parses the one before them.
 * @param {ReadableStreamBYOBReader} bytes
 */
async function* chunksInOwnBuffers(bytes) {
  const waiting = Array.from({length: CHUNKS_AHEAD}, () => bytes.read(new Uint8Array(CHUNK_BYTES)));
  streaming.add(bytes);
  try {
    for (;;) {
      const {done, value} = await /** @type {(typeof waiting)[0]} */ (waiting.shift());
      if (done) return;
      yield value;
      waiting.push(bytes.read(new Uint8Array(value.buffer)));
    }
  } finally {
    streaming.delete(bytes);
  }
}

/**
 * Reads each slice while the engine parses the one before it.
 * @param {Blob} blob
 */
async function* chunksInSlices(blob) {
  const sliceAt = (/** @type {number} */ offset) => blob.slice(offset, offset + SLICE_BYTES).arrayBuffer();
  let next = sliceAt(0);
  for (let offset = 0; offset < blob.size; offset += SLICE_BYTES) {
    const bytes = await next;
    next = sliceAt(offset + SLICE_BYTES);
    yield new Uint8Array(bytes);
    free(bytes);
  }
}

/** WebKit streams a blob only into buffers of its own before Safari 26.4. */
function canStreamIntoOwnBuffers() {
  try {
    new Blob([]).stream().getReader({mode: 'byob'});
    return true;
  } catch {
    return false;
  }
}

export const handle = serve((message, transfer) => postMessage(message, {transfer}), {
  read,
  stream(blob, {offset, size}) {
    const slice = blob.slice(offset, offset + size);
    return canStreamIntoOwnBuffers() ? chunksInOwnBuffers(slice.stream().getReader({mode: 'byob'})) : chunksInSlices(slice);
  },
  hold: (bytes) => new Blob([bytes]),
  join: (pieces) => new Blob(pieces),
});
