// `summarize` in Node.

import {readFile, readdir, realpath, stat} from 'node:fs/promises';
import {availableParallelism} from 'node:os';
import {join, sep} from 'node:path';
import {fileURLToPath} from 'node:url';
import {Worker} from 'node:worker_threads';
import {digest} from './digest.js';
import {blobOf, listOf} from './sources.js';

/** @type {import('./worker-client.js').Platform} */
const node = {
  spawn: (onMessage, onCrash) =>
    // The parent's flags, such as --input-type, are not meant for a worker.
    new Worker(new URL('worker-node.js', import.meta.url), {execArgv: []})
      .on('message', onMessage)
      .on('error', (error) => onCrash(error.message)),
  compile: async (url) => WebAssembly.compile(await readFile(url)),
  cores: availableParallelism(),
};

/** @typedef {import('./pool.js').Dropped} Dropped */

/**
 * @param {string} name
 * @param {string} path
 * @param {number} size
 * @returns {Dropped}
 */
const fileAt = (name, path, size) => ({path: name.replaceAll(sep, '/'), size, root: path});

/**
 * Lists each file and folder once, however many links lead to it.
 * @param {string} given
 * @returns {Promise<Dropped[]>}
 */
async function filesUnder(given) {
  /** @type {Dropped[]} */
  const files = [];
  const seen = new Set();
  // Links are followed last, so that what they lead to goes by its own name.
  const links = [{name: given, path: given}];

  /**
   * @param {string} name
   * @param {string} path without links in it
   */
  async function visit(name, path) {
    if (seen.has(path)) return;
    seen.add(path);
    const found = await stat(path);
    if (found.isFile()) files.push(fileAt(name, path, found.size));
    if (!found.isDirectory()) return;
    const entries = await readdir(path, {withFileTypes: true});
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const inner = {name: join(name, entry.name), path: join(path, entry.name)};
      if (entry.isSymbolicLink()) links.push(inner);
      else await visit(inner.name, inner.path).catch(() => addUnreadable(inner));
    }
  }

  /**
   * The engine fails to read its first byte too, and names it in a notice.
   * @param {{name: string, path: string}} file
   */
  function addUnreadable({name, path}) {
    files.push(fileAt(name, path, 1));
  }

  for (const link of links) {
    await realpath(link.path)
      .then((path) => visit(link.name, path))
      .catch(() => addUnreadable(link));
  }
  return files;
}

/**
 * @param {string} path
 * @returns {Promise<Dropped[]>}
 */
async function filesAt(path) {
  const found = await stat(path).catch((error) => {
    throw new Error(`${path}: It could not be read (${error.code}). Check the path.`);
  });
  return found.isDirectory() ? filesUnder(path) : [fileAt(path, path, found.size)];
}

/** @type {import('./types.js').Summarize} */
export async function summarize(sources, {top, signal} = {}) {
  const files = listOf(sources).map(async (source) => {
    const name = typeof source === 'string' || source instanceof URL ? String(source) : undefined;
    if (name && !/^(https?|data|blob):/.test(name)) return filesAt(name.startsWith('file:') ? fileURLToPath(name) : name);
    const {path, size, root} = await blobOf(source, {signal});
    return [{path, size, root: new Uint8Array(await root.arrayBuffer())}];
  });
  return JSON.parse(await digest(node, (await Promise.all(files)).flat(), {top, signal}));
}
