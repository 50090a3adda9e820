// How the page's time and memory grow, from a tenth of a large Kokkos job or XSpace to all of it.

import assert from 'node:assert/strict';
import {statSync} from 'node:fs';
import {join} from 'node:path';
import {cached, loadFolder} from './harness.mjs';
import {KERNELS, writeRanks} from './inputs/kokkos.mjs';
import {writeXSpace} from './inputs/xla.mjs';

export default async function () {
  /** @type {import('./harness.mjs').Rows} */
  const rows = [];
  /** @type {(name: string, sizes: number[], write: (folder: string, size: number) => number, title: (folder: string, size: number) => string) => Promise<void>} */
  const grow = async (name, sizes, write, title) => {
    let first;
    for (const size of sizes) {
      const {path, facts: launches} = await cached(`${name}-${size}`, (folder) => write(folder, size));
      const {seconds, mib, totals} = await loadFolder(path);
      assert.equal(totals.launches, launches);
      first ??= seconds;
      rows.push({Input: title(path, size), Seconds: seconds.toFixed(2), Growth: `${(seconds / first).toFixed(1)}×`, 'Added MiB': mib});
    }
  };
  await grow('kokkos', [410, 4096], writeRanks, (_, ranks) => `${ranks} .dat files of ${KERNELS} kernels`);
  await grow('xspace', [50e6, 500e6], writeXSpace, (folder) => `XSpace of ${Math.round(statSync(join(folder, 'host.xplane.pb')).size / 1e6)} MB`);
  return rows;
}
