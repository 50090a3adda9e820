// Synthetic output of the Kokkos kernel timer. Each writer gives the number of launches.

import {mkdirSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';

export const KERNELS = 500;

/**
 * @param {string} folder
 * @param {number} ranks
 */
export function writeRanks(folder, ranks) {
  mkdirSync(folder, {recursive: true});
  for (let rank = 0; rank < ranks; rank++) {
    const records = Array.from({length: KERNELS}, (_, kernel) => {
      const name = kernel % 4 ? `solver::update_field_${kernel}` : `N6solver7StencilIdLi${kernel}EEE`;
      const record = Buffer.alloc(name.length + 36);
      record.writeUInt32LE(name.length + 32, 0);
      record.writeUInt32LE(name.length, 4);
      record.write(name, 8);
      record.writeBigUInt64LE(1n, 8 + name.length);
      record.writeDoubleLE((1 + ((rank * 31 + kernel) % 97) / 97) / (kernel + 1), 16 + name.length);
      return record;
    });
    writeFileSync(join(folder, `node-${1000 + rank}.dat`), Buffer.concat([Buffer.from(Float64Array.of(20).buffer), ...records]));
  }
  return ranks * KERNELS;
}

/**
 * @param {string} path
 * @param {number} kernels
 */
export function writeTimerJson(path, kernels) {
  const rows = Array.from({length: kernels}, (_, at) =>
    ({'kernel-name': `solver::update_field_${at}`, 'call-count': 2, 'total-time': 1 / (at + 1), 'kernel-type': 'PARALLEL_FOR'}));
  writeFileSync(path, JSON.stringify({'total-app-time': 20, 'kernel-data': rows}, null, 2));
  return kernels * 2;
}

/**
 * @param {string} path
 * @param {number} kernels
 */
export function writeTimerLog(path, kernels) {
  const rows = Array.from({length: kernels}, (_, at) => `- solver::update_field_${at}\n (ParFor)   ${(1 / (at + 1)).toFixed(6)} 2 0.000001 0.1 0.1\n`);
  const rule = '-'.repeat(73);
  writeFileSync(path, ` (Type)   Total Time, Call Count, Avg. Time per Call, %Total Time in Kernels, %Total Program Time
${rule}\n\nRegions: \n\n${rule}\nKernels: \n\n${rows.join('')}\n${rule}\nSummary:\n
Total Execution Time (incl. Kokkos + non-Kokkos):                  20.00000 seconds
Total Calls to Kokkos Kernels:                                          ${kernels * 2}\n${rule}\n`);
  return kernels * 2;
}
