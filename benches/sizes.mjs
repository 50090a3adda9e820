// What a visitor downloads, and what a nightly job publishes.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {gzipSync} from 'node:zlib';
import {DIST, SHARED, TRACEDROP, load, withPage} from './harness.mjs';
import {grown} from './traces.mjs';

const kilobytes = (/** @type {number} */ bytes) => `${Math.round(bytes / 1000).toLocaleString('en')} KB`;

const widgetBytes = () =>
  withPage(async (page) => {
    /** @type {Set<string>} */
    const requested = new Set();
    page.on('request', (request) => requested.add(new URL(request.url()).pathname));
    await page.goto(new URL('embed.html?url=example/night-1.json', page.url()).href);
    await page.locator('tracedrop-summary[data-state=ready]').waitFor();
    // Not the host's page, nor its data.
    const own = [...requested].filter((path) => !/^\/(embed|icon|example)/.test(path));
    return own.reduce((sum, path) => sum + gzipSync(readFileSync(join(DIST, path)), {level: 9}).length, 0);
  });

/** @param {string} path */
const cutSummary = (path) => execFileSync(TRACEDROP, ['summary', path, '--json', '--top', '50'], {stdio: 'pipe'});

export default async function () {
  const small = join(SHARED, 'corpus/pytorch/a100-ddp-nccl/trace.json.gz');
  const {path, facts} = await grown('a100-ddp-nccl', 1000);
  const summary = cutSummary(path);
  assert.equal(JSON.parse(String(summary)).runs[0].totals.kernel_ns, facts.total_kernel_ns);
  return Object.entries({
    'The widget showing a summary, gzipped': await widgetBytes(),
    'The page and engine, ready with a PyTorch trace, gzipped': (await load('tracedrop', small, 1)).downloadBytes,
    'Perfetto UI with the same trace, gzipped': (await load('perfetto', small, 1)).downloadBytes,
    'Summary of two ranks, `--top 50`': cutSummary(join(SHARED, 'corpus/pytorch/two-ranks')).length,
    'Summary of the 1 GB trace, `--top 50`': summary.length,
  }).map(([What, bytes]) => ({What, Size: kilobytes(bytes)}));
}
