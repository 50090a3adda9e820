// Starts the page, and gives it what only JavaScript reaches: workers, drops and downloads.

import {browser} from './browser.js';
import {filesOf} from './dropped.js';
import {Pool} from './pool.js';
import {blobOf} from './sources.js';
import init, {start} from './tracedrop-page.js';

/**
 * @typedef {import('./sources.js').NamedBlob} NamedBlob
 * @typedef {(stage: string, read: number, total: number) => void} Progress
 * @typedef {DataTransfer | FileList | string[] | {sample: string}} Wanted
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
 * @returns {Promise<NamedBlob[]>}
 */
async function gather(wanted, signal, progress) {
  if (wanted instanceof DataTransfer) return filesOf(wanted);
  if ('sample' in wanted) return (await import('./samples.js')).sample(wanted.sample);
  const sources = [...wanted];
  const downloads = sources.map(() => ({read: 0, total: 0}));
  const blobs = sources.map((source, index) => {
    const onProgress = (/** @type {number} */ read, /** @type {number} */ total) => {
      downloads[index] = {read, total};
      const sum = (/** @type {'read' | 'total'} */ key) => downloads.reduce((sum, one) => sum + one[key], 0);
      progress('Downloading', sum('read'), downloads.every(({total}) => total > 0) ? sum('total') : 0);
    };
    return blobOf(source, {signal, onProgress});
  });
  return Promise.all(blobs);
}

const host = {
  /**
   * Gives `Opened` as a message, or nothing if it was cancelled.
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
      files.sort((a, b) => (a.path < b.path ? -1 : 1));
      return await pool.open(files, {signal, onProgress: (read, total) => report('Reading', read, total)});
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
  keepOnly: (/** @type {Uint32Array} */ jobs) => pool.keepOnly(jobs),
  warm: () => pool.warm(),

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
  start(host);
  // Nothing depends on it, so its failure is nobody's concern.
  if (openings.size === 0) import('./warm-up.js').then(({warmUp}) => warmUp(warmingUp.signal)).catch(() => {});
} catch (error) {
  const alert = Object.assign(document.createElement('p'), {role: 'alert', className: 'alert'});
  alert.textContent = `tracedrop did not start (${error}). It needs WebAssembly, and a web server rather than file://.`;
  document.body.append(alert);
  document.documentElement.dataset.state = 'error';
}
