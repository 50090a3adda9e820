// Turns what a caller gives (files, blobs, bytes, addresses) into named blobs.

/**
 * @typedef {import('./types.js').Source} Source
 * @typedef {import('./pool.js').OpenOptions} OpenOptions
 * @typedef {{path: string, size: number, root: Blob}} NamedBlob
 */

/**
 * @param {string} path
 * @param {Blob} blob
 * @returns {NamedBlob}
 */
export const named = (path, blob) => ({path, size: blob.size, root: blob});

/**
 * @param {Source | Iterable<Source>} sources
 * @returns {Source[]}
 */
export function listOf(sources) {
  const isOne = typeof sources === 'string' || ArrayBuffer.isView(sources) || !(Symbol.iterator in Object(sources));
  return isOne ? [/** @type {Source} */ (sources)] : [.../** @type {Iterable<Source>} */ (sources)];
}

/**
 * @param {Source} source
 * @param {OpenOptions} [options]
 * @returns {Promise<NamedBlob>}
 */
export async function blobOf(source, options) {
  if (typeof source === 'string' || source instanceof URL) return download(source, options);
  // By tag, since what comes from another frame is no instance of this one's classes.
  const tag = Object.prototype.toString.call(source).slice(8, -1);
  if (tag === 'File' || tag === 'Blob') {
    const file = /** @type {File} */ (source);
    return named(file.webkitRelativePath || file.name || 'trace', file);
  }
  if (tag === 'ArrayBuffer' || ArrayBuffer.isView(source)) return named('trace', new Blob([/** @type {ArrayBuffer} */ (source)]));
  throw new TypeError(`Give a File, a Blob, a URL or bytes, not ${tag}.`);
}

/**
 * @param {string | URL} address
 * @param {OpenOptions} [options]
 */
async function download(address, {signal, onProgress = () => {}} = {}) {
  const url = URL.canParse(address, globalThis.document?.baseURI) && new URL(address, globalThis.document?.baseURI);
  if (!url) throw new Error(`${address}: This is not an address. Check its spelling.`);
  const failed = (/** @type {string} */ cause) => {
    signal?.throwIfAborted();
    throw new Error(`${url}: ${cause}`);
  };
  const response = await fetch(url, {signal}).catch(() =>
    failed(
      url.origin === globalThis.location?.origin
        ? 'The server could not be reached. Check the connection.'
        : 'The server could not be reached, or does not allow other sites to read it (CORS). ' +
            'Have it send the header Access-Control-Allow-Origin.',
    ),
  );
  if (!response.ok) failed(`The server answered ${response.status} ${response.statusText}. Check the address.`);
  const total = Number(response.headers.get('content-length'));
  let read = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      read += chunk.length;
      // A compressing server announces fewer bytes than arrive.
      onProgress(read, read > total ? 0 : total);
      next.enqueue(chunk);
    },
  });
  const blob = await new Response(response.body?.pipeThrough(counter))
    .blob()
    .catch(() => failed('The download broke off. Try again.'));
  const path = url.protocol.startsWith('http') ? url.pathname.slice(1) : '';
  return named(path.replace(/(%[\da-f]{2})+/gi, unescaped) || 'trace', blob);
}

/** @param {string} escapes */
const unescaped = (escapes) => new URLSearchParams(`=${escapes}`).get('') ?? escapes;
