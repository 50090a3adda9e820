// From files to the summary document, through workers that end when it is done.

import {Pool} from './pool.js';

/**
 * The digest before, so that twenty widgets start no more workers than one.
 * @type {Promise<unknown>}
 */
let latest = Promise.resolve();

/**
 * @param {import('./worker-client.js').Platform} platform
 * @param {import('./pool.js').Dropped[]} files
 * @param {import('./pool.js').OpenOptions & {top?: number, also?: string | null}} options
 * @returns {Promise<string>} the summary document
 */
export function digest(platform, files, {top, also, signal, onProgress}) {
  if (top !== undefined && !(Number.isInteger(top) && top >= 0)) throw new RangeError(`top is ${top}, not a whole number.`);
  const done = latest.then(async () => {
    const pool = new Pool(platform);
    try {
      return await pool.summarize(await pool.open(files, {signal, onProgress}), top, also);
    } finally {
      pool.keepOnly([]);
    }
  });
  latest = done.catch(() => {});
  return done;
}
