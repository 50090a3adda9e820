// Records of AMD thread traces decoded and stitched a second, natively and in the page.
// AMD's own decoder is in no package registry, so the page's peer is the native build.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {RUNS, SHARED, cached, load, median, summarize} from './harness.mjs';
import {writeRawTrace} from './inputs/thread-trace.mjs';

const SEEDS = [
  {name: 'MI350', folder: 'mi350-fp4-gemm-large/input/host'},
  {name: 'RDNA 4', folder: 'gfx1200-gemm-large/input'},
];
const RECORDS_PER_ENGINE = 8_000_000;

/**
 * An archive in which each engine's trace is the seed's tokens many times over.
 * @param {string} folder
 * @param {number} engines
 */
function grown(folder, engines) {
  const seed = join(SHARED, 'corpus/thread-trace', folder);
  return cached(`${folder.split('/')[0]}-${engines}.tar`, (path) => {
    const [unpacked, {records}] = [`${path}.files`, summarize(seed).totals];
    const times = Math.floor(RECORDS_PER_ENGINE / records);
    writeRawTrace(unpacked, seed, times, engines);
    execFileSync('tar', ['--create', '--remove-files', '--file', path, '--directory', unpacked, ...readdirSync(unpacked)]);
    return {records: records * times * engines};
  });
}

export default async function () {
  /** @type {import('./harness.mjs').Rows} */
  const rows = [];
  for (const {name, folder} of SEEDS) {
    for (const engines of [1, 2]) {
      const {path, facts: {records}} = await grown(folder, engines);
      const runs = Array.from({length: RUNS}, () => summarize(path));
      assert.deepEqual([runs[0].totals.records, runs[0].totals.unstitched], [records, 0]);
      const [seconds, page] = [median(runs.map((run) => run.seconds)), await load('tracedrop', path)];
      assert.equal(Number(page.details.records), records);
      const rate = (/** @type {number} */ time) => `${(records / time / 1e6).toFixed(1)} M/s`;
      rows.push({
        Trace: `${name}, ${engines === 1 ? 'one engine' : 'two engines'}`,
        Records: `${(records / 1e6).toFixed(1)} M`,
        Native: rate(seconds),
        'Page, from drop to ready': rate(page.seconds),
        'Page / native': (seconds / page.seconds).toFixed(2),
        'Native peak, bytes a record': (median(runs.map((run) => run.bytes)) / records).toFixed(1),
        'Browser peak over idle, bytes a record': (page.mib * 2 ** 20 / records).toFixed(1),
      });
    }
  }
  return rows;
}
