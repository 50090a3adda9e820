// The command line on Nsight Systems reports, beside the SQLite exports of the same records.
//
//   NSYS_MB  the sizes of the reports, such as "100 1000"

import assert from 'node:assert/strict';
import {statSync} from 'node:fs';
import {cached, median, RUNS, summarize} from './harness.mjs';
import {writeNsysExport, writeNsysReport} from './inputs/nsys.mjs';

const REPORT_BYTES_PER_LAUNCH = 55;

export default async function () {
  /** @type {import('./harness.mjs').Rows} */
  const rows = [];
  for (const megabytes of (process.env.NSYS_MB ?? '100 1000').split(' ').map(Number)) {
    const launches = Math.round((megabytes * 1e6) / REPORT_BYTES_PER_LAUNCH);
    const totals = [];
    for (const [extension, write] of Object.entries({'nsys-rep': writeNsysReport, sqlite: writeNsysExport})) {
      const {path} = await cached(`nsys-${launches}.${extension}`, (path) => write(path, launches));
      const runs = Array.from({length: RUNS}, () => summarize(path));
      totals.push(runs[0].totals);
      rows.push({
        File: `.${extension}`,
        MB: (statSync(path).size / 1e6).toFixed(0),
        Launches: launches.toLocaleString('en'),
        'Processor seconds': median(runs.map((run) => run.cpuSeconds)).toFixed(1),
        'Peak MiB': (median(runs.map((run) => run.bytes)) / 2 ** 20).toFixed(0),
      });
    }
    assert.equal(totals[0].launches, launches);
    assert.deepEqual(totals[0], totals[1]);
  }
  return rows;
}
