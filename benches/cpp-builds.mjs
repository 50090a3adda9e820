// Build folders: real traces beside ClangBuildAnalyzer, and a build of 5,000 units.
//
//   CLANG_TRACES          a folder with at least 300 MB of real -ftime-trace files (docs/cpp-builds.md)
//   CLANG_BUILD_ANALYZER  the peer's program, version 1.6

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {mkdtempSync, rmSync, statSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {cached, loadFolder, median, RUNS, TRACEDROP} from './harness.mjs';
import {filesIn, writeBuild} from './inputs/cpp-build.mjs';

const UNITS = 5000;
const LEAST_BYTES = 5e9;

/** @param {...[string, ...string[]]} commands run one after another */
function seconds(...commands) {
  const once = () => {
    const start = performance.now();
    for (const [program, ...args] of commands) execFileSync(program, args, {stdio: 'ignore'});
    return (performance.now() - start) / 1000;
  };
  return median(Array.from({length: RUNS}, once));
}

/**
 * @param {string} peer
 * @param {string} folder
 */
function peerSeconds(peer, folder) {
  const scratch = mkdtempSync(join(tmpdir(), 'tracedrop-'));
  const capture = join(scratch, 'capture.bin');
  try {
    return seconds([peer, '--all', folder, capture], [peer, '--analyze', capture]);
  } finally {
    rmSync(scratch, {recursive: true});
  }
}

/** @returns {Promise<import('./harness.mjs').Rows>} */
async function realTraces() {
  const {CLANG_TRACES: folder, CLANG_BUILD_ANALYZER: peer} = process.env;
  if (!folder) return [{Input: 'real traces', Tool: 'not measured: set CLANG_TRACES to their folder'}];
  const traces = filesIn(folder, '.json');
  const megabytes = Math.round(traces.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6);
  const Input = `${traces.length} real traces, ${megabytes} MB`;
  const [theirs, native] = [peer && peerSeconds(peer, folder), seconds([TRACEDROP, 'summary', folder])];
  const page = await loadFolder(folder);
  const row = (/** @type {string} */ Tool, /** @type {number} */ time) =>
    ({Input, Tool, Seconds: time.toFixed(2), 'Times as fast': theirs ? (theirs / time).toFixed(1) : ''});
  return [
    theirs ? row('ClangBuildAnalyzer', theirs) : {Input, Tool: 'ClangBuildAnalyzer is absent: set CLANG_BUILD_ANALYZER'},
    row('tracedrop summary', native),
    {...row('tracedrop page', page.seconds), 'Added MiB': page.mib},
  ];
}

export default async function () {
  const rows = await realTraces();
  const {path, facts: bytes} = await cached('large-build', (folder) => writeBuild(folder, UNITS, LEAST_BYTES));
  const {seconds, mib, totals} = await loadFolder(path, 1);
  assert.equal(totals.units, UNITS);
  const Input = `${UNITS} units, ${(bytes / 1e9).toFixed(1)} GB`;
  return [...rows, {Input, Tool: 'tracedrop page', Seconds: seconds.toFixed(1), 'Added MiB': mib}];
}
