// The sets of files that runs were read from: what identifies them, and when they are kept for a reload.
import {bytesOf, keep, keepOnly, kept} from './kept-files.js';

/** @typedef {import('./kept-files.js').StampedBlob} StampedBlob */

/** A stamp hashes this much of each end of a file. */
const STAMPED_BYTES = 16 << 10;
/** In a set of more, the others are stamped by their size alone. */
const MAX_HASHED_FILES = 64;
/** A set up to these is kept before its first screen shows. A larger one waits, so as not to slow its reading. */
const SMALL_SET = {bytes: 8 << 20, files: 100};

/** @type {Map<string, StampedBlob[]>} by key */
const sets = new Map();
/** @type {Set<string>} the keys of the sets that are still to be kept */
const waiting = new Set();
/** @type {Set<string>} the keys of the sets that no run has been recorded for yet */
const unclaimed = new Set();

/** @param {Blob} blob */
async function hashOfEnds(blob) {
  const ends = new Blob([blob.slice(0, STAMPED_BYTES), blob.slice(-STAMPED_BYTES)]);
  let hash = 0;
  for (const byte of new Uint8Array(await ends.arrayBuffer())) hash = (Math.imul(hash, 16777619) ^ byte) >>> 0;
  return hash;
}

/**
 * Gives each file a stamp that is the same wherever that file is opened.
 * @param {StampedBlob[]} files
 */
export async function stamp(files) {
  const stampOne = async (/** @type {StampedBlob} */ file, /** @type {number} */ index) => {
    // A file that cannot be read gets its message from the engine.
    file.stamp ??= `${file.size} ${index < MAX_HASHED_FILES ? await hashOfEnds(file.root).catch(() => '') : ''}`;
  };
  await Promise.all(files.map(stampOne));
}

/**
 * Takes a set that has been read, and describes it as the page's `FileSet`.
 * @param {StampedBlob[]} files
 * @param {{key?: string, areLinked: boolean}} options a set with a key is kept already
 */
export async function register(files, {key, areLinked}) {
  const bytes = bytesOf(files);
  const isNew = key === undefined;
  key ??= crypto.getRandomValues(new Uint32Array(2)).join('-');
  sets.set(key, files);
  unclaimed.add(key);
  if (isNew && bytes <= SMALL_SET.bytes && files.length <= SMALL_SET.files) await keep(key, files);
  else if (isNew) waiting.add(key);
  // The page records the set's runs before this task ends.
  setTimeout(() => unclaimed.delete(key));
  return JSON.stringify({key, files: files.map(({path, stamp}) => [path, stamp]), are_linked: areLinked, bytes});
}

export function keepWaiting() {
  for (const key of waiting) keep(key, sets.get(key) ?? []);
  waiting.clear();
}

/** @param {string} key */
export const filesOfSet = async (key) => sets.get(key) ?? kept(key);

/** @param {string[]} keys */
export function keepOnlySets(keys) {
  const needed = new Set([...keys, ...unclaimed]);
  for (const key of sets.keys()) {
    if (needed.has(key)) continue;
    sets.delete(key);
    waiting.delete(key);
  }
  keepOnly((key) => needed.has(key) || sets.has(key));
}

/**
 * @param {string} key
 * @param {string[]} paths
 */
export function forgetFiles(key, paths) {
  const forgotten = new Set(paths);
  const files = sets.get(key)?.filter(({path}) => !forgotten.has(path));
  if (!files) return;
  sets.set(key, files);
  // Where the whole set is no longer needed, the page says so in this same task.
  setTimeout(() => sets.get(key) === files && !waiting.has(key) && keep(key, files));
}
