// Build folders: real traces beside ClangBuildAnalyzer, and a build of 5,000 units.
//
//   CLANG_TRACES          a folder with at least 300 MB of real -ftime-trace files (docs/cpp-builds.md)
//   CLANG_BUILD_ANALYZER  the peer's program, version 1.6

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {gunzipSync} from 'node:zlib';
import {cached, loadFolder, median, RUNS, SHARED, TRACEDROP} from './harness.mjs';

const UNITS = 5000;
const LEAST_BYTES = 5e9;
const CASES = ['cmake-clang19-before', 'granularity0-verbose-clang22'];

/**
 * @param {string} folder
 * @param {string} ending
 */
const filesIn = (folder, ending) =>
  readdirSync(folder, {recursive: true, encoding: 'utf8'}).filter((name) => name.endsWith(ending)).map((name) => join(folder, name));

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

/**
 * Copies of real traces, the largest whenever the sum falls behind. Each gets a namespace of its own, so that its templates are new.
 * @param {string} folder
 */
function growBuild(folder) {
  const originals = CASES.flatMap((name) => filesIn(join(SHARED, 'corpus/clang-build', name, 'input'), '.json.gz'));
  const traces = originals.map((file) => gunzipSync(readFileSync(file)).toString()).sort((a, b) => b.length - a.length);
  let bytes = 0;
  for (let unit = 0; unit < UNITS; unit++) {
    const isBehind = bytes < (unit * LEAST_BYTES) / (UNITS - 10);
    const trace = traces[isBehind ? 0 : 1 + (unit % (traces.length - 1))].replaceAll('meshkit::', `module${unit}::`);
    const target = join(folder, `lib${unit % 50}/CMakeFiles/lib.dir`);
    mkdirSync(target, {recursive: true});
    writeFileSync(join(target, `unit${unit}.cpp.json`), trace);
    bytes += trace.length;
  }
  return bytes;
}

export default async function () {
  const rows = await realTraces();
  const {path, facts: bytes} = await cached('large-build', growBuild);
  const {seconds, mib, totals} = await loadFolder(path, 1);
  assert.equal(totals.units, UNITS);
  const Input = `${UNITS} units, ${(bytes / 1e9).toFixed(1)} GB`;
  return [...rows, {Input, Tool: 'tracedrop page', Seconds: seconds.toFixed(1), 'Added MiB': mib}];
}
