// For each importer, how the command line's processor time and peak memory grow when the input grows tenfold.
//
//   GROWTH_ONLY  measures only the rows whose titles hold this text

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {lstatSync, readdirSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {cached, generate, median, RUNS, SHARED, summarize, TRACEDROP} from './harness.mjs';
import {writeLinkedFolders, writeNestedSpans, writeOverlappingSpans, writePrintedTable, writeSeparateRuns} from './inputs/awkward.mjs';
import {writeBuild, writeNinjaLog} from './inputs/cpp-build.mjs';
import {writeRanks, writeTimerJson, writeTimerLog} from './inputs/kokkos.mjs';
import {repeatCsv, repeatDatabase, repeatNcuReport, writeRocprofJson} from './inputs/launches.mjs';
import {writeNsysReport} from './inputs/nsys.mjs';
import {writeDecodedTrace, writeRawTrace} from './inputs/thread-trace.mjs';
import {writeHloDump, writeHloLog, writeXSpace} from './inputs/xla.mjs';

/** @typedef {(path: string, size: number) => number} Writer gives the total that the input should have */

const corpus = (/** @type {string} */ path) => join(SHARED, 'corpus', path);

/**
 * A writer of copies of a corpus file, whose total is as many times that file's.
 * @template Options
 * @param {(path: string, seed: string, copies: number, options: Options) => void} repeat
 * @param {string} seed
 * @param {Options} options
 * @returns {Writer}
 */
const copiesOf = (repeat, seed, options, total = 'launches') => (path, copies) => {
  repeat(path, corpus(seed), copies, options);
  return summarize(corpus(seed)).totals[total] * copies;
};

/** @type {Writer} */
function writeSummary(path, kernels) {
  const launches = writeTimerJson(path, kernels);
  writeFileSync(path, execFileSync(TRACEDROP, ['summary', path, '--json'], {maxBuffer: 1 << 30}));
  return launches;
}

/** @type {[title: string, size: number, write: Writer, total?: string][]} */
const IMPORTERS = [
  ['PyTorch trace', 20, (path, mb) => JSON.parse(generate('grow_trace.py', corpus('pytorch/a100-ddp-nccl/trace.json.gz'), path, `${mb}`)).launch_count],
  ['Clang traces', 110, (path, units) => writeBuild(path, units) && units, 'units'],
  ['Ninja log', 40_000, writeNinjaLog, 'build_steps'],
  ['Perfetto', 10_000, (path, launches) => (generate('make_pftrace.py', `${launches}`, path), launches)],
  ['Nsight Compute report', 60, copiesOf(repeatNcuReport, 'nsight/ncu-rep-2023-sgemm/profile.ncu-rep', undefined)],
  ['Nsight Compute CSV', 200, copiesOf(repeatCsv, 'nsight/ncu-csv-details-auto/report.csv', {ids: ['ID']})],
  ['Nsight Systems CSV', 8, copiesOf(repeatCsv, 'nsight/nsys-csv-trace/report_cuda_gpu_trace.csv.gz', {ids: ['CorrId'], times: ['Start (ns)']})],
  ['Nsight Systems SQLite', 8, copiesOf(repeatDatabase, 'nsight/nsys-sqlite-2025-nvtx/report.sqlite.gz', {tables: ['CUPTI_', 'NVTX_EVENTS'], ids: ['correlationId']})],
  ['Nsight Systems report', 40_000, writeNsysReport],
  ['Printed table in a log', 20_000, writePrintedTable],
  ['rocprof CSV', 250, copiesOf(repeatCsv, 'rocprof/v3-csv-with-stats/discover_kernel_trace.csv', {ids: ['Dispatch_Id', 'Correlation_Id'], times: ['Start_Timestamp', 'End_Timestamp']})],
  ['rocprof JSON', 20_000, (path, launches) => writeRocprofJson(path, corpus('rocprof/v3-json/908_results.json.gz'), launches)],
  ['rocprof database', 60, copiesOf(repeatDatabase, 'rocprof/v3-rocpd/28_results.db.gz', {tables: ['rocpd_event', 'rocpd_region', 'rocpd_kernel_dispatch'], ids: ['id', 'event_id', 'dispatch_id', 'stack_id']})],
  ['Kokkos .dat', 100, writeRanks],
  ['Kokkos JSON', 25_000, writeTimerJson],
  ['Kokkos log', 25_000, writeTimerLog],
  ['HLO dump', 20_000, writeHloDump, 'cycles'],
  ['HLO log', 20_000, writeHloLog, 'cycles'],
  ['XSpace', 5e6, writeXSpace],
  ['Raw thread trace', 3, copiesOf((path, seed, copies) => writeRawTrace(path, seed, copies), 'thread-trace/mi350-fp4-gemm-large/input/host', undefined, 'records'), 'records'],
  ['Decoded thread trace', 800, (path, waves) => writeDecodedTrace(path, corpus('thread-trace/folder-layernorm/input/ui_output_agent_22257_dispatch_23'), waves), 'waves'],
  ['Summary', 25_000, writeSummary],
  ['Separate runs', 500, writeSeparateRuns, 'spans'],
  ['Overlapping spans', 200_000, writeOverlappingSpans, 'spans'],
  ['Nested spans', 200_000, writeNestedSpans, 'spans'],
  ['Folders that link to each other', 500, writeLinkedFolders, 'spans'],
];

/**
 * Links count for their own size, and are not followed.
 * @param {string} path
 * @returns {number}
 */
function bytesOf(path) {
  const found = lstatSync(path);
  if (!found.isDirectory()) return found.size;
  return readdirSync(path).reduce((sum, name) => sum + bytesOf(join(path, name)), 0);
}

/** @param {(typeof IMPORTERS)[0]} importer */
async function measure([title, size, write, total = 'launches']) {
  const {path, facts: expected} = await cached(`growth-${title.replace(/\W+/g, '-')}-${size}`, (path) => write(path, size));
  const runs = Array.from({length: RUNS}, () => summarize(path));
  assert.equal(runs[0].totals[total], expected, `${title}: ${total} in ${JSON.stringify(runs[0].totals)}`);
  return {megabytes: bytesOf(path) / 1e6, seconds: median(runs.map((run) => run.cpuSeconds)), mib: median(runs.map((run) => run.bytes)) / 2 ** 20};
}

export default async function () {
  /** @type {import('./harness.mjs').Rows} */
  const rows = [];
  for (const [title, size, write, total] of IMPORTERS.filter(([title]) => title.includes(process.env.GROWTH_ONLY ?? ''))) {
    const [small, large] = [await measure([title, size, write, total]), await measure([title, size * 10, write, total])];
    const growth = (/** @type {keyof small} */ key) => `${(large[key] / small[key]).toFixed(1)}×`;
    rows.push({
      Importer: title,
      'Larger input, MB': large.megabytes.toFixed(0),
      'Processor seconds': large.seconds.toFixed(2),
      'Peak MiB': large.mib.toFixed(0),
      'Input grew': growth('megabytes'),
      'Time grew': growth('seconds'),
      'Memory grew': growth('mib'),
    });
  }
  return rows;
}
