// Starts the page, and gives it what only JavaScript reaches: workers, drops and downloads.

import {browser} from './browser.js';
import {filesOf} from './dropped.js';
import {filesOfSet, forgetFiles, keepOnlySets, keepWaiting, register, stamp} from './file-sets.js';
import {navigate, screenDrawn, startHistory, wasReloaded} from './history.js';
import {linked} from './linked.js';
import {Pool} from './pool.js';
import {blobOf, named} from './sources.js';
import init, {start} from './tracedrop-page.js';

/**
 * @typedef {import('./kept-files.js').StampedBlob} StampedBlob
 * @typedef {(stage: string, read: number, total: number, soFar?: [path: string, totals: Uint8Array]) => void} Progress
 * @typedef {{more: FileList, sets: string[], beside: string}} Addition more files for a run, to lie beside one of its own
 * @typedef {DataTransfer | FileList | File[] | string[] | {sample: string} | {kept: string} | Addition} Wanted
 */

/** Drawing it for every file of a build would take a third of the processor time from the workers. */
const PROGRESS_SHOWN_EVERY_MS = 300;

const pool = new Pool(browser);
/** @type {Set<AbortController>} */
const openings = new Set();
const warmingUp = new AbortController();

/**
 * @param {Wanted} wanted
 * @param {AbortSignal} signal
 * @param {Progress} progress
 * @returns {Promise<StampedBlob[] | undefined>} nothing where files were not kept
 */
async function gather(wanted, signal, progress) {
  if (wanted instanceof DataTransfer) return filesOf(wanted);
  if ('sample' in wanted) return (await import('./samples.js')).sample(wanted.sample);
  if ('kept' in wanted) return filesOfSet(wanted.kept);
  if ('more' in wanted) return withAdded(wanted);
  const sources = [...wanted];
  const downloads = sources.map(() => ({read: 0, total: 0}));
  const blobs = sources.map(async (source, index) => {
    const onProgress = (/** @type {number} */ read, /** @type {number} */ total) => {
      downloads[index] = {read, total};
      const sum = (/** @type {'read' | 'total'} */ key) => downloads.reduce((sum, one) => sum + one[key], 0);
      progress('Downloading', sum('read'), downloads.every(({total}) => total > 0) ? sum('total') : 0);
    };
    const file = await blobOf(source, {signal, onProgress});
    return typeof source === 'string' ? {...file, stamp: file.path} : file;
  });
  return Promise.all(blobs);
}

/**
 * @param {Addition} addition
 * @returns {Promise<StampedBlob[]>}
 */
async function withAdded({more, sets, beside}) {
  const folder = beside.slice(0, beside.lastIndexOf('/') + 1);
  const added = [...more].map((file) => named(folder + file.name, file));
  const own = (await Promise.all(sets.map(filesOfSet))).flatMap((files) => files ?? []);
  return [...own.filter((file) => added.every(({path}) => path !== file.path)), ...added];
}

const host = {
  /**
   * Gives `Opened` as a message and the `FileSet`, or nothing if it was cancelled or the files were not kept.
   * @param {Wanted} wanted
   * @param {Progress} progress
   */
  async open(wanted, progress) {
    const opening = new AbortController();
    const {signal} = opening;
    openings.add(opening);
    warmingUp.abort();
    /** @type {Parameters<Progress> | undefined} */
    let latest;
    const showing = setInterval(() => latest && !signal.aborted && progress(...latest), PROGRESS_SHOWN_EVERY_MS);
    try {
      const report = /** @type {Progress} */ ((...args) => void (latest = args));
      const files = await gather(wanted, signal, report);
      if (!files) return undefined;
      const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
      /** @type {[string, Uint8Array] | undefined} */
      let soFar;
      const reading = pool.open(sorted, {
        signal,
        onProgress: (read, total) => report('Reading', read, total, soFar),
        onTotalsSoFar(path, totals) {
          const isFirst = !soFar;
          soFar = [path, totals];
          if (isFirst && latest && !signal.aborted) progress(latest[0], latest[1], latest[2], soFar);
        },
      });
      const [opened] = await Promise.all([reading, stamp(sorted)]);
      const areLinked = Array.isArray(wanted) && typeof wanted[0] === 'string';
      return [opened, await register(files, {key: 'kept' in wanted ? wanted.kept : undefined, areLinked})];
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      clearInterval(showing);
      opening.abort();
      openings.delete(opening);
    }
  },
  cancel: () => openings.forEach((opening) => opening.abort()),
  ask: (/** @type {Uint8Array} */ request, /** @type {number} */ job) => pool.ask(request, job),
  query: (/** @type {Uint8Array} */ request) => pool.query(request),
  cancelQuery: () => pool.cancelQuery(),
  keepOnly: (/** @type {Uint32Array} */ jobs) => pool.keepOnly(jobs),
  keepOnlyFiles: keepOnlySets,
  forgetFiles,
  linked,
  wasReloaded,
  navigate,
  screenDrawn,

  /**
   * @param {'localStorage' | 'sessionStorage'} storage
   * @param {string} key
   */
  stored(storage, key) {
    try {
      return window[storage].getItem(key);
    } catch {
      return null;
    }
  },

  /**
   * @param {'localStorage' | 'sessionStorage'} storage
   * @param {string} key
   * @param {string} text
   */
  store(storage, key, text) {
    try {
      window[storage].setItem(key, text);
    } catch {
      // The storage is forbidden or full, so a reload will ask for the files again.
    }
  },

  idle() {
    pool.warm();
    keepWaiting();
  },

  /**
   * @param {string} name
   * @param {string} text
   */
  save(name, text) {
    const href = URL.createObjectURL(new Blob([text], {type: 'application/octet-stream'}));
    Object.assign(document.createElement('a'), {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  /** @param {string} text */
  async copy(text) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // Plain HTTP, as on a cluster's login node, has no clipboard object.
    const fill = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', fill, {once: true});
    document.execCommand('copy');
  },
};

pool.warm();
try {
  await init();
  startHistory();
  start(host);
  // Nothing depends on it, so its failure is nobody's concern.
  const isIdle = !location.search && !location.hash;
  if (isIdle) import('./warm-up.js').then(({warmUp}) => warmUp(warmingUp.signal)).catch(() => {});
} catch (error) {
  const alert = Object.assign(document.createElement('p'), {role: 'alert', className: 'alert'});
  alert.textContent = `tracedrop did not start (${error}). It needs WebAssembly, and a web server rather than file://.`;
  document.body.append(alert);
  document.documentElement.dataset.state = 'error';
}
