// Reads a made-up trace while the page waits for the first real one.
//
// A browser compiles WebAssembly well only once it has run for a while, and all workers share the result. Without this,
// the first 100 MB take a third longer.

import {browser} from './browser.js';
import {digest} from './digest.js';
import {trainingTrace} from './samples.js';
import {named} from './sources.js';

/** About 12 MB, which is enough for every function that runs once an event. */
const REPEATS = 200;

/** @param {string} text */
const gzipped = (text) => new Response(new Blob([text]).stream().pipeThrough(new CompressionStream('gzip'))).blob();

/** @param {AbortSignal} signal */
export async function warmUp(signal) {
  const [head, events] = trainingTrace({steps: 1, ranks: 2}).slice(0, -']}'.length).split('"traceEvents":[');
  const [start, body, end] = await Promise.all([`${head}"traceEvents":[${events}`, `,${events}`, ']}'].map(gzipped));
  const trace = new Blob([start, ...Array(REPEATS).fill(body), end]);
  await digest(browser, [named('warm-up.json.gz', trace)], {top: 1, signal});
}
