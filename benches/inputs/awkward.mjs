// Small inputs of the shapes that make careless code quadratic.

import {mkdirSync, symlinkSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';

/**
 * @param {string} path
 * @param {number} spans
 * @param {(span: number) => number} duration
 */
function writeSpans(path, spans, duration) {
  const event = (/** @type {unknown} */ _, /** @type {number} */ span) => ({ph: 'X', name: `span ${span % 50}`, pid: 1, tid: 1, ts: span + 1, dur: duration(span)});
  writeFileSync(path, JSON.stringify({traceEvents: Array.from({length: spans}, event)}));
  return spans;
}

/**
 * Each span of one thread begins inside all earlier ones, and outlasts them.
 * @param {string} path
 * @param {number} spans
 */
export const writeOverlappingSpans = (path, spans) => writeSpans(path, spans, () => 2 * spans);

/**
 * @param {string} path
 * @param {number} spans
 */
export const writeNestedSpans = (path, spans) => writeSpans(path, spans, (span) => 2 * (spans - span));

/**
 * A folder of traces that are a run each. It gives the spans of one.
 * @param {string} path
 * @param {number} runs
 */
export function writeSeparateRuns(path, runs) {
  mkdirSync(path, {recursive: true});
  for (let run = 0; run < runs; run++) writeSpans(join(path, `run-${run}.json`), 20, () => run + 1);
  return 20;
}

/**
 * One trace, and folders that each link to ten others. It gives the trace's spans.
 * @param {string} path
 * @param {number} folders
 */
export function writeLinkedFolders(path, folders) {
  for (let folder = 0; folder < folders; folder++) {
    mkdirSync(join(path, `${folder}`), {recursive: true});
    for (let link = 1; link <= 10; link++) symlinkSync(`../${(folder + link) % folders}`, join(path, `${folder}`, `link-${link}`));
  }
  return writeSpans(join(path, 'trace.json'), 20, () => 1);
}

/**
 * A job's log that ends with a summary of `nsys stats`. It gives the launches.
 * @param {string} path
 * @param {number} kernels
 */
export function writePrintedTable(path, kernels) {
  const log = 'step 1  Duration 2.5 s  loss 0.25\n'.repeat(5 * kernels);
  const rows = Array.from({length: kernels}, (_, kernel) => `0.0  4,000  2  2,000.0  kernel_${kernel}(float *)\n`);
  writeFileSync(path, `${log}Time (%)  Total Time (ns)  Instances  Avg (ns)  Name\n${rows.join('')}`);
  return 2 * kernels;
}
