// How the page's time and memory grow, from a tenth of a large Kokkos job or XSpace to all of it.

import assert from 'node:assert/strict';
import {appendFileSync, mkdirSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {cached, loadFolder} from './harness.mjs';

const KERNELS = 500;
const GPUS = 4;

/**
 * @param {string} folder
 * @param {number} ranks
 */
function writeRanks(folder, ranks) {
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

/** @type {(value: number) => number[]} */
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const int = (/** @type {number} */ field, /** @type {number} */ value) => [field * 8, ...varint(value)];
const header = (/** @type {number} */ field, /** @type {number} */ length) => [field * 8 + 2, ...varint(length)];
const message = (/** @type {number} */ field, /** @type {number[]} */ bytes) => header(field, bytes.length).concat(bytes);
const text = (/** @type {number} */ field, /** @type {string} */ value) => message(field, [...Buffer.from(value)]);
const map = (/** @type {number} */ field, /** @type {string[]} */ names) =>
  names.flatMap((name, at) => message(field, int(1, at + 1).concat(message(2, text(2, name)))));

/**
 * Events as small as JAX writes them, which is the hard case: for each kernel a launch call and a thunk on the host.
 * @param {string} folder
 * @param {number} bytes roughly
 */
function writeXSpace(folder, bytes) {
  const perGpu = Math.ceil(bytes / GPUS / 101);
  const ops = Array.from({length: KERNELS}, (_, op) => `fusion.${op}`);
  const stats = ['correlation_id', 'kernel_details', 'hlo_op', 'program_id', 'regs:32 grid:80,1,1 block:256,1,1', ...ops];
  const maps = Buffer.from([...map(4, [...ops, 'cuLaunchKernel', 'Thunk']), ...map(5, stats)]);
  const stat = (/** @type {number} */ id, /** @type {number} */ field, /** @type {number} */ value) => message(4, int(1, id).concat(int(field, value)));
  /** @type {(id: number, us: number, lasts: number, ...more: number[][]) => number[]} */
  const event = (id, us, lasts, ...more) => message(4, int(1, id).concat(int(2, us * 1e6), int(3, lasts * 1e6), ...more));
  /** @type {(name: string, eventsOf: (at: number) => number[]) => Buffer[]} */
  const line = (name, eventsOf) => {
    const pieces = [Buffer.from(text(2, name))];
    for (let at = 0; at < perGpu; at++) pieces.push(Buffer.from(eventsOf(at)));
    const body = Buffer.concat(pieces);
    return [Buffer.from(header(3, body.length)), body];
  };
  const file = join(folder, 'host.xplane.pb');
  /** @type {(name: string, lines: Buffer[]) => void} */
  const plane = (name, lines) => {
    const pieces = [Buffer.from(text(2, name)), ...lines, maps];
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    for (const piece of [Buffer.from(header(1, length)), ...pieces]) appendFileSync(file, piece);
  };
  rmSync(folder, {recursive: true, force: true});
  mkdirSync(folder);
  const gpus = Array.from({length: GPUS}, (_, gpu) => gpu);
  const cause = (/** @type {number} */ gpu, /** @type {number} */ at) => [stat(1, 3, at * GPUS + gpu), stat(3, 7, 6 + (at % KERNELS)), stat(4, 3, 1)];
  for (const gpu of gpus) {
    plane(`/device:GPU:${gpu}`, line('Stream #7', (at) => event(1 + (at % KERNELS), at * 20 + 9, 1 + (at % 17), stat(2, 7, 5), ...cause(gpu, at))));
  }
  const thread = (/** @type {number} */ gpu) =>
    line(`thread ${gpu}`, (at) => event(KERNELS + 2, at * 20, 6).concat(event(KERNELS + 1, at * 20 + 1, 4, ...cause(gpu, at))));
  plane('/host:CPU', gpus.flatMap(thread));
  return perGpu * GPUS;
}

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
