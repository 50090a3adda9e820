// Trace Event files in the page, beside Perfetto UI.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {RUNS, SHARED, cached, generate, load, median, timeToReady, withPage} from './harness.mjs';

/**
 * A real trace, repeated in time up to a size.
 * @param {string} source
 * @param {number} megabytes
 */
export const grown = (source, megabytes, suffix = '') =>
  cached(`${source}-${megabytes}.json${suffix}`, (path) =>
    JSON.parse(generate('grow_trace.py', join(SHARED, 'corpus/pytorch', source, 'trace.json.gz'), path, String(megabytes))),
  );

const millionNames = () =>
  cached('million-names.json', (path) => {
    const event = (/** @type {unknown} */ _, /** @type {number} */ at) =>
      `{"ph":"X","cat":"kernel","name":"kernel_${at}","pid":0,"tid":7,"ts":${at * 2000},"dur":${(1e6 - at) / 1000},"args":{"stream":7}}`;
    writeFileSync(path, `{"traceEvents":[\n${Array.from({length: 1e6}, event).join(',\n')}]}`);
    return {launch_count: 1e6, total_kernel_ns: (1e6 * (1e6 + 1)) / 2};
  });

/**
 * Loads a trace while watching the page's own thread and its running totals, and then scrolls its kernels to the last row.
 * @param {string} path
 */
const smoothness = (path) =>
  withPage(async (page) => {
    const pauses = await page.evaluateHandle(() => {
      const seen = {longest: 0, last: performance.now()};
      setInterval(() => ([seen.longest, seen.last] = [Math.max(seen.longest, performance.now() - seen.last), performance.now()]), 4);
      return seen;
    });
    const firstTotals = await page.evaluateHandle(() => {
      const seen = {chosen: 0, milliseconds: 0};
      addEventListener('change', ({timeStamp}) => (seen.chosen = timeStamp), {capture: true, once: true});
      const look = () => (seen.milliseconds ||= document.querySelector('[data-total]') ? performance.now() - seen.chosen : 0);
      new MutationObserver(look).observe(document.body, {subtree: true, childList: true});
      return seen;
    });
    await timeToReady(page, path);
    const first = await firstTotals.evaluate(({milliseconds}) => milliseconds);
    const pause = await pauses.evaluate(({longest}) => longest);
    await page.getByRole('tab', {name: 'Kernels'}).click();
    const scroll = await page.locator('.grid').evaluate(async (grid) => {
      const [start, last] = [performance.now(), grid.querySelector('table')?.ariaRowCount];
      grid.scrollTop = grid.scrollHeight;
      while (!grid.querySelector(`tr[aria-rowindex="${last}"]`)) await new Promise(requestAnimationFrame);
      return performance.now() - start;
    });
    const milliseconds = (/** @type {number} */ time) => `${Math.round(time)} ms`;
    return {'First totals': milliseconds(first), 'Longest pause': milliseconds(pause), 'Scroll to the last kernel': milliseconds(scroll)};
  });

/** Runs in a worker, and does the least that any viewer must: reads a file, and unpacks it if it is gzipped. */
function merelyRead() {
  onmessage = async ({data: file}) => {
    if (file.name.endsWith('.gz')) {
      await file.stream().pipeThrough(new DecompressionStream('gzip')).pipeTo(new WritableStream());
    } else {
      const reader = file.stream().getReader({mode: 'byob'});
      for (let read = {done: false, value: new Uint8Array(2 << 20)}; !read.done; ) read = await reader.read(new Uint8Array(read.value.buffer));
    }
    postMessage('done');
  };
}

/** @param {string} path */
const secondsToRead = (path) =>
  withPage(async (page) => {
    await page.setContent('<input type="file">');
    await page.setInputFiles('input', path);
    const once = async (/** @type {HTMLInputElement} */ input, /** @type {string} */ script) => {
      const [worker, start] = [new Worker(URL.createObjectURL(new Blob([script]))), performance.now()];
      await new Promise((done) => Object.assign(worker, {onmessage: done}).postMessage(input.files?.[0]));
      return (performance.now() - start) / 1000;
    };
    const times = [];
    while (times.length < RUNS) times.push(await page.locator('input').evaluate(once, `(${merelyRead})()`));
    return median(times);
  });

export default async function () {
  /** @type {[string, () => Promise<{path: string, facts: any}>, number][]} */
  const cases = [
    ['A100 training, 100 MB', () => grown('a100-ddp-nccl', 100), RUNS],
    ['the same, gzipped', () => grown('a100-ddp-nccl', 100, '.gz'), RUNS],
    ['A100 training, 1 GB', () => grown('a100-ddp-nccl', 1000), RUNS],
    ['the same, gzipped', () => grown('a100-ddp-nccl', 1000, '.gz'), RUNS],
    ['A100 training, 10 GB', () => grown('a100-ddp-nccl', 10_000), 0],
    ['B200 serving with Python stacks, 100 MB', () => grown('b200-vllm', 100), RUNS],
    ['MI300X serving from graphs, 100 MB', () => grown('mi300x-vllm-hip-graph', 100), RUNS],
    ['a million kernel names, 110 MB', millionNames, 1],
  ];
  const rows = [];
  for (const [name, make, peerRuns] of cases) {
    const {path, facts} = await make();
    const [ours, theirs] = [await load('tracedrop', path, peerRuns ? RUNS : 1), peerRuns ? await load('perfetto', path, peerRuns) : undefined];
    assert.deepEqual([ours.details.launches, ours.details.kernel_ns].map(Number), [facts.launch_count, facts.total_kernel_ns]);
    rows.push({
      Trace: name,
      tracedrop: `${ours.seconds} s, +${ours.mib} MiB`,
      'Perfetto UI': theirs ? `${theirs.seconds} s, +${theirs.mib} MiB` : 'not tried',
      'Times as fast': theirs ? (theirs.seconds / ours.seconds).toFixed(1) : '',
      ...(theirs && {'Merely reading it': `${(await secondsToRead(path)).toFixed(2)} s`, ...(await smoothness(path))}),
    });
  }
  return rows;
}
