// `summarize` in Node.

import {readFile, readdir, stat} from 'node:fs/promises';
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

/**
 * @param {string} path
 * @returns {Promise<import('./pool.js').Dropped[]>}
 */
async function filesAt(path) {
  const found = await stat(path).catch((error) => {
    throw new Error(`${path}: It could not be read (${error.code}). Check the path.`);
  });
  if (!found.isDirectory()) return [{path: path.replaceAll(sep, '/'), size: found.size, root: path}];
  return (await Promise.all((await readdir(path)).sort().map((name) => filesAt(join(path, name))))).flat();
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
