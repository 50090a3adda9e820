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

const isOfAnotherSite = (/** @type {URL} */ url) => globalThis.location !== undefined && url.origin !== location.origin;
const isWebPage = (/** @type {Response} */ response) => /^text\/html\b/.test(response.headers.get('content-type') ?? '');

/** A server that wants a login often leads to a page for that. */
const isFile = (/** @type {Response} */ response) => response.ok && !(response.redirected && isWebPage(response));

/**
 * The first request to another site goes without the user's cookies, since a browser refuses to send them to the many
 * servers that allow every origin with `*`.
 * @param {URL} url
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response | undefined>} nothing if the server cannot be reached, or lets no page read its answer
 */
async function fetchWithLoginIfNeeded(url, signal) {
  const anonymous = await fetch(url, {signal}).catch(() => undefined);
  const isAnswered = anonymous?.ok && !isWebPage(anonymous);
  if (isAnswered || !isOfAnotherSite(url) || signal?.aborted) return anonymous;
  return fetch(url, {signal, credentials: 'include'}).catch(() => anonymous);
}

/**
 * @param {URL} url
 * @param {Response} [response]
 */
function whyNotFetched(url, response) {
  const loginHeaders = () =>
    `it must send Access-Control-Allow-Origin: ${location.origin} and Access-Control-Allow-Credentials: true, and its ` +
    'cookie must be SameSite=None unless both are on one site. Where the browser blocks such cookies, download the file and drop it here.';
  if (!response) {
    if (!isOfAnotherSite(url)) return 'The server could not be reached. Check the connection, and that you are logged in.';
    return (
      'The server could not be reached, or does not allow other sites to read it (CORS). ' +
      `Have it send the header Access-Control-Allow-Origin. If it needs your login, ${loginHeaders()}`
    );
  }
  const status = `${response.status} ${response.statusText}`.trim();
  if (!response.ok && ![401, 403].includes(response.status)) return `The server answered ${status}. Check the address.`;
  const answer = response.ok ? 'The server led to a web page, probably for a login.' : `The server answered ${status}.`;
  const advice = `${answer} Log in there, and try again.`;
  return isOfAnotherSite(url) ? `${advice} To take your login from this page, ${loginHeaders()}` : advice;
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
  if (url.username || url.password) {
    throw new Error(`${url.origin}${url.pathname}: A browser fetches no address with a password in it. Log in there first, and leave it out.`);
  }
  const response = await fetchWithLoginIfNeeded(url, signal);
  if (!response || !isFile(response)) return failed(whyNotFetched(url, response));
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
  // The page's own folder is no part of a file's name. Under `tracedrop open` it is a secret too.
  const site = new URL('.', import.meta.url);
  const folder = url.href.startsWith(site.href) ? site.pathname : '/';
  const path = url.protocol.startsWith('http') ? url.pathname.slice(folder.length) : '';
  return named(path.replace(/(%[\da-f]{2})+/gi, unescaped) || 'trace', blob);
}

/** @param {string} escapes */
const unescaped = (escapes) => new URLSearchParams(`=${escapes}`).get('') ?? escapes;
