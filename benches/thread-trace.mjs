// Records of AMD thread traces decoded and stitched a second, natively and in the page.
// AMD's own decoder is in no package registry, so the page's peer is the native build.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gunzipSync} from 'node:zlib';
import {RUNS, SHARED, TRACEDROP, cached, load, median} from './harness.mjs';

const HEADER_BYTES = 8;

const SEEDS = [
  {name: 'MI350', folder: 'mi350-fp4-gemm-large/input/host'},
  {name: 'RDNA 4', folder: 'gfx1200-gemm-large/input'},
];
const RECORDS_PER_ENGINE = 8_000_000;

/** @param {string} path */
function summarize(path) {
  // The peak of resident memory comes from Python, since Node does not tell that of a child.
  const measure = 'import resource, subprocess, sys, time\nstart = time.time()\nsubprocess.run(sys.argv[1:], check=True)\n' +
    'print(time.time() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)';
  const output = execFileSync('python3', ['-c', measure, TRACEDROP, 'summary', path, '--json', '--top', '1'], {encoding: 'utf8', stdio: 'pipe'}).trim();
  const [seconds, bytes] = output.slice(output.lastIndexOf('\n') + 1).split(' ').map(Number);
  return {seconds, bytes, totals: JSON.parse(output.slice(0, output.lastIndexOf('\n'))).runs[0].totals};
}

/**
 * An archive in which each engine's trace is the seed's tokens many times over.
 * @param {string} folder
 * @param {number} engines
 */
function grown(folder, engines) {
  const seed = join(SHARED, 'corpus/thread-trace', folder);
  return cached(`${folder.split('/')[0]}-${engines}.tar`, (path) => {
    const [names, unpacked, {records}] = [readdirSync(seed), `${path}.files`, summarize(seed).totals];
    const trace = names.find((name) => name.endsWith('.att.gz')) ?? '';
    const [bytes, times] = [gunzipSync(readFileSync(join(seed, trace))), Math.floor(RECORDS_PER_ENGINE / records)];
    const long = Buffer.concat([bytes, ...Array(times - 1).fill(bytes.subarray(HEADER_BYTES))]);
    mkdirSync(unpacked, {recursive: true});
    for (const name of names.filter((name) => name.endsWith('.out'))) copyFileSync(join(seed, name), join(unpacked, name));
    for (let engine = 0; engine < engines; engine++) {
      writeFileSync(join(unpacked, trace.replace('engine_0', `engine_${engine}`).replace('.gz', '')), long);
    }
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
