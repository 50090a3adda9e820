// Carries unpacked bytes from the worker that unpacks them to the one that parses, so that each has a core.

/** How far the unpacking may run ahead. Each buffer is sent back once it has been parsed, and filled again. */
const PIECES_UNDER_WAY = 8;

/**
 * @param {MessagePort} port
 * @returns {() => Promise<any>} gives the next message
 */
function inbox(port) {
  const messages = new ReadableStream({start: (queue) => void (port.onmessage = ({data}) => queue.enqueue(data))}).getReader();
  return async () => (await messages.read()).value;
}

/**
 * Ends with a message that is not bytes: what is wrong with the file, if anything.
 * @param {MessagePort} port
 * @param {AsyncIterable<Uint8Array>} chunks
 * @param {{push(chunk: Uint8Array): void, pull(spare?: Uint8Array): Uint8Array<ArrayBuffer> | undefined, damage(): string | undefined}} unpacker
 */
export async function send(port, chunks, unpacker) {
  const returned = inbox(port);
  let sent = 0;
  /** @type {Uint8Array | undefined} */
  let spare;
  for await (const chunk of chunks) {
    unpacker.push(chunk);
    for (let piece; (piece = unpacker.pull(spare)); ) {
      port.postMessage(piece, [piece.buffer]);
      const buffer = ++sent < PIECES_UNDER_WAY ? undefined : await returned();
      if (buffer === null) return;
      spare = buffer && new Uint8Array(buffer);
    }
  }
  port.postMessage(unpacker.damage());
}

/**
 * @param {MessagePort} port
 * @param {(piece: Uint8Array) => boolean} take says whether it takes more
 * @returns {Promise<string | undefined>} what is wrong with the file
 */
export async function receive(port, take) {
  const next = inbox(port);
  for (let piece; ; port.postMessage(piece.buffer, [piece.buffer])) {
    if (!((piece = await next()) instanceof Uint8Array)) return piece;
    if (!take(piece)) return void port.postMessage(null);
  }
}
