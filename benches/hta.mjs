// The kernel and temporal breakdowns of eight ranks, in Python beside HolisticTraceAnalysis.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {join} from 'node:path';
import {RUNS, cached, median, pythonWith} from './harness.mjs';
import {writeRanks} from './inputs/ranks.mjs';
import {grown} from './traces.mjs';

const RANKS = 8;
const MEGABYTES = Number(process.env.BENCH_MEGABYTES ?? 100);

export default async function () {
  const one = await grown('a100-ddp-nccl', MEGABYTES);
  const {path} = await cached(`ranks-${RANKS}-of-${MEGABYTES}`, (folder) => writeRanks(one.path, folder, RANKS));
  const python = await pythonWith('hta', ['HolisticTraceAnalysis==0.5.0', 'pandas<3']);

  /** @type {(tool: string, runs: number) => {seconds: number, cpuSeconds: number}} */
  const measure = (tool, runs) => {
    const results = Array.from({length: runs}, () => {
      const output = execFileSync(python, [join(import.meta.dirname, 'breakdowns.py'), tool, path], {encoding: 'utf8', stdio: 'pipe'});
      return JSON.parse(output.trim().split('\n').at(-1) ?? '');
    });
    assert.equal(results[0].ranks, RANKS);
    if (tool === 'tracedrop') assert.equal(results[0].kernel_ns, RANKS * one.facts.total_kernel_ns);
    return {seconds: median(results.map(({seconds}) => seconds)), cpuSeconds: median(results.map((result) => result.cpu_seconds))};
  };
  const results = {HolisticTraceAnalysis: measure('hta', 1), tracedrop: measure('tracedrop', RUNS)};
  return Object.entries(results).map(([tool, {seconds, cpuSeconds}]) => ({
    Input: `${RANKS} ranks of ${Math.round(one.facts.bytes / 1e6)} MB, gzipped`,
    Tool: tool,
    Seconds: seconds.toFixed(1),
    'Times as fast': (results.HolisticTraceAnalysis.seconds / seconds).toFixed(1),
    'Processor seconds': cpuSeconds.toFixed(1),
  }));
}
