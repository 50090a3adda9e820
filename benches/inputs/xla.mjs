// Synthetic profiles of XLA.

import {appendFileSync, mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {header, int, message, text, varint} from './protobuf.mjs';

const KERNELS = 500;
const GPUS = 4;
const OP_CYCLES = 2000;

const map = (/** @type {number} */ field, /** @type {string[]} */ names) =>
  names.flatMap((name, at) => message(field, int(1, at + 1).concat(message(2, text(2, name)))));

/**
 * Events as small as JAX writes them, which is the hard case: for each kernel a launch call and a thunk on the host.
 * @param {string} folder
 * @param {number} bytes roughly
 */
export function writeXSpace(folder, bytes) {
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

const instruction = (/** @type {number} */ op) => `%fusion.${op} = f32[512,8]{1,0} fusion(f32[512,8]{1,0} %arg.${op}), kind=kLoop`;

/**
 * Gives the program's cycles.
 * @param {string} path
 * @param {number} ops
 */
export function writeHloDump(path, ops) {
  const field = (/** @type {number} */ number, /** @type {Buffer[]} */ ...pieces) => {
    const body = Buffer.concat(pieces);
    return Buffer.concat([Buffer.from(header(number, body.length)), body]);
  };
  const instructions = Array.from({length: ops}, (_, op) => Buffer.from(message(3, text(1, instruction(op)).concat(text(3, 'loop fusion'), int(8, op + 1)))));
  const printer = field(1, field(1, Buffer.from(text(1, 'main')), Buffer.concat(instructions)), Buffer.from(text(4, 'main')));
  const counters = Buffer.from([ops * OP_CYCLES, ...Array(ops).fill(OP_CYCLES)].flatMap(varint));
  writeFileSync(path, Buffer.concat([printer, field(2, counters)]));
  return ops * OP_CYCLES;
}

/**
 * Gives the program's cycles.
 * @param {string} path
 * @param {number} ops
 */
export function writeHloLog(path, ops) {
  const row = (/** @type {number} */ cycles, /** @type {string} */ what) =>
    `${cycles} cycles ( 0.01% 1Σ) :: ${cycles / 2000} usec ( 0.0 optimal) :: 1.00GFLOP/s ::  :: 807.64MiB/s :: 0.346B/cycle :: ${what}`;
  const rows = Array.from({length: ops}, (_, op) => row(OP_CYCLES, instruction(op)));
  const lines = [`Execution profile for main: (${ops} us @ f_nom)`, row(ops * OP_CYCLES, '[total] [entry]'), ...rows];
  writeFileSync(path, lines.map((line) => `I executable.cc:270] ${line}\n`).join(''));
  return ops * OP_CYCLES;
}
