// 1,024 ranks through a Dask scheduler on loopback, with one worker and with two.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {join} from 'node:path';
import {cached, pythonWith, timeToReady, withPage} from './harness.mjs';
import {writeRanks} from './inputs/ranks.mjs';
import {grown} from './traces.mjs';

const RANKS = Number(process.env.BENCH_RANKS ?? 1024);
const MEGABYTES = Number(process.env.BENCH_MEGABYTES ?? 20);

export default async function () {
  const one = await grown('a100-ddp-nccl', MEGABYTES);
  const {path} = await cached(`ranks-${RANKS}-of-${MEGABYTES}`, (folder) => writeRanks(one.path, folder, RANKS));
  const python = await pythonWith('dask', ['distributed==2026.11.0']);
  const summary = `${path}.summary.json`;

  const results = [1, 2].map((workers) => {
    const args = [join(import.meta.dirname, 'ranks.py'), path, String(workers), summary];
    const result = JSON.parse(execFileSync(python, args, {encoding: 'utf8'}));
    assert.deepEqual([result.ranks, result.kernel_ns], [RANKS, RANKS * one.facts.total_kernel_ns]);
    return {workers, ...result};
  });
  const pageSeconds = await withPage((page) => timeToReady(page, summary));
  return results.map(({workers, seconds, driver_bytes: driverBytes, summary_bytes: summaryBytes}) => ({
    Input: `${RANKS.toLocaleString('en')} ranks of ${Math.round(one.facts.bytes / 1e6)} MB, gzipped`,
    Workers: workers,
    Seconds: seconds.toFixed(1),
    'Times as fast': (results[0].seconds / seconds).toFixed(2),
    "The driver's peak": `${Math.round(driverBytes / 1e6)} MB`,
    'The summary, and the page with it': `${(summaryBytes / 1e6).toFixed(1)} MB, ${pageSeconds.toFixed(1)} s`,
  }));
}
