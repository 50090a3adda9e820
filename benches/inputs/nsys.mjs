// One recording of Nsight Systems, as a report and as its SQLite export.
//
// Each launch has a call, a kernel and a call of the operating system, and every hundred lie in an NVTX range.

import {execFileSync} from 'node:child_process';
import {closeSync, openSync, writeSync} from 'node:fs';
import {compressBlock} from './lz4.mjs';

const KERNELS = 40;
const LAUNCHES_PER_RANGE = 100;
/** A batch of a real report holds up to 7,000 events. */
const LAUNCHES_PER_BATCH = 2000;
const LAUNCH_EVERY_NS = 50_000;
const PROCESS = 4242 * 2 ** 24;
const THREAD = PROCESS + 4242;
const SESSION_START = 123_456_789;

const RANGES = ['forward', 'backward'];
const STRINGS = [...Array.from({length: KERNELS}, (_, at) => `kernel_${at}(float *, int)`), 'cudaLaunchKernel_v7000', 'ioctl'];
const LAUNCH_CALL = KERNELS;
const SYSTEM_CALL = KERNELS + 1;

/** It varies as times do, so that the report packs no better than a real one. */
const jitter = (/** @type {number} */ launch) => (launch * 7919 + (launch % 1009) * (launch % 997)) % 9973;
const JITTER_SQL = '((n * 7919 + (n % 1009) * (n % 997)) % 9973)';

/** Writes protobuf into one buffer, since arrays would take minutes for a gigabyte. */
class Writer {
  bytes = Buffer.allocUnsafe(1 << 20);
  length = 0;

  /** @param {number} value */
  varint(value) {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.bytes[this.length++] = (rest % 128) + 128;
    this.bytes[this.length++] = rest;
    return this;
  }

  /**
   * @param {number} field
   * @param {number} value
   */
  int(field, value) {
    return this.varint(field * 8).varint(value);
  }

  /**
   * @param {number} field
   * @param {string} value shorter than 128 bytes
   */
  text(field, value) {
    this.varint(field * 8 + 2).varint(Buffer.byteLength(value));
    this.length += this.bytes.write(value, this.length);
    return this;
  }

  /**
   * @param {number} field
   * @param {() => unknown} writeFields which take less than 128 bytes
   */
  message(field, writeFields) {
    const lengthAt = this.varint(field * 8 + 2).length++;
    writeFields();
    this.bytes[lengthAt] = this.length - lengthAt - 1;
    return this;
  }

  /** Gives what was written, and starts again. */
  take() {
    const written = Buffer.from(this.bytes.subarray(0, this.length));
    this.length = 0;
    return written;
  }
}

/**
 * @param {Writer} out
 * @param {number} launch
 */
function writeLaunch(out, launch) {
  const [start, varied, kernel] = [(launch + 1) * LAUNCH_EVERY_NS, jitter(launch), launch % KERNELS];
  /** @type {(type: number, payload: number, writeFields: () => unknown) => unknown} */
  const event = (type, payload, writeFields) => out.message(1, () => out.int(1, type).message(payload, writeFields));
  event(48, 108, () => out.int(1, start + varied).int(2, start + 2 * varied + 3000).int(3, launch + 1).int(6, 0).int(7, LAUNCH_CALL).int(8, 0).int(13, THREAD));
  event(47, 108, () => out.int(1, start + varied + 500).int(2, start + varied + 2500).int(3, 0).int(6, 27).int(7, SYSTEM_CALL).int(13, THREAD));
  event(79, 107, () => {
    out.int(1, start + 25_000 + varied).int(2, start + 30_000 + 2 * varied).int(3, launch + 1).int(4, 0).int(5, 1).int(6, 7).int(7, 3).int(8, PROCESS);
    out.message(101, () => {
      out.int(1, kernel).int(2, kernel).int(10, 100 + kernel).int(11, 1).int(12, 1).int(13, 256).int(14, 1).int(15, 1);
      out.int(16, 0).int(17, 0).int(18, 0).int(20, launch + 1).int(21, 32).int(22, 16_384);
    });
  });
  if (launch % LAUNCHES_PER_RANGE !== 0) return;
  const name = RANGES[(launch / LAUNCHES_PER_RANGE) % RANGES.length];
  event(59, 102, () => out.int(1, 59).int(2, start).int(10, start + LAUNCHES_PER_RANGE * LAUNCH_EVERY_NS - 1).text(7, name).int(9, THREAD).int(13, 0));
}

/**
 * @param {string} path
 * @param {number} launches
 */
export function writeNsysReport(path, launches) {
  const file = openSync(path, 'w');
  const out = new Writer();
  let size = 0;
  const append = (/** @type {Buffer} */ bytes) => (size += writeSync(file, bytes));
  const plain = (/** @type {Buffer} */ message) => Buffer.concat([out.varint(message.length).take(), message]);
  const appendPacked = (/** @type {Buffer} */ message) => {
    const unpacked = plain(message);
    const block = compressBlock(unpacked);
    append(Buffer.concat([out.varint(block.length).varint(unpacked.length).take(), block]));
  };

  const dataStart = append(Buffer.from('NVIDIA Tegra Profiler Report 1.'));
  const framesStart = append(Buffer.from('QDTEXT00'));
  append(plain(out.int(17, SESSION_START).take()));
  append(plain(out.int(1, 3 * launches + Math.ceil(launches / LAUNCHES_PER_RANGE)).int(3, STRINGS.length).take()));
  for (let launch = 0; launch < launches; launch++) {
    writeLaunch(out, launch);
    if ((launch + 1) % LAUNCHES_PER_BATCH === 0 || launch + 1 === launches) appendPacked(out.take());
  }
  const stringsOffset = size - framesStart;
  for (const string of STRINGS) out.text(1, string);
  appendPacked(out.take());
  const gpu = () => out.message(7, () => out.int(1, 0).text(2, 'NVIDIA H100'));
  const dataEnd = append(plain(out.message(1, () => out.message(2, gpu)).take()));

  const contentsStart = append(out.text(1, 'lz4').int(2, stringsOffset).take());
  out.message(1, () => out.text(1, 'Raw Sampling Data').int(2, dataStart).int(3, dataEnd - dataStart));
  out.message(1, () => out.text(1, 'Sampling Data Offsets').int(2, dataEnd).int(3, contentsStart - dataEnd));
  const offset = Buffer.alloc(8);
  offset.writeBigUInt64LE(BigInt(contentsStart));
  append(Buffer.concat([out.take(), offset, Buffer.from('U3w[END]')]));
  closeSync(file);
  return launches;
}

/**
 * @param {string} path
 * @param {number} launches
 */
export function writeNsysExport(path, launches) {
  const rows = `WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${launches})`;
  const from = `FROM (SELECT n, (n + 1) * ${LAUNCH_EVERY_NS} AS t, ${JITTER_SQL} AS j FROM numbers)`;
  const strings = STRINGS.map((string, id) => `SELECT ${id} AS id, '${string}' AS value`).join(' UNION ALL ');
  const script = `PRAGMA journal_mode = OFF;
    CREATE TABLE StringIds AS ${strings};
    CREATE TABLE ANALYSIS_DETAILS AS SELECT ${SESSION_START} AS startTime;
    CREATE TABLE TARGET_INFO_GPU AS SELECT 0 AS id, 'NVIDIA H100' AS name;
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS ${rows} SELECT t + j AS start, t + 2 * j + 3000 AS end, 0 AS eventClass,
      ${THREAD} AS globalTid, n + 1 AS correlationId, ${LAUNCH_CALL} AS nameId, 0 AS returnValue ${from};
    CREATE TABLE OSRT_API AS ${rows} SELECT t + j + 500 AS start, t + j + 2500 AS end, 27 AS eventClass,
      ${THREAD} AS globalTid, ${SYSTEM_CALL} AS nameId ${from};
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS ${rows} SELECT t + 25000 + j AS start, t + 30000 + 2 * j AS end,
      0 AS deviceId, 1 AS contextId, 7 AS streamId, n + 1 AS correlationId, ${PROCESS} AS globalPid,
      n % ${KERNELS} AS demangledName, n % ${KERNELS} AS shortName, 100 + n % ${KERNELS} AS gridX, 1 AS gridY, 1 AS gridZ,
      256 AS blockX, 1 AS blockY, 1 AS blockZ, 0 AS staticSharedMemory, 0 AS dynamicSharedMemory,
      0 AS localMemoryPerThread, n + 1 AS gridId, 32 AS registersPerThread, 16384 AS sharedMemoryExecuted ${from};
    CREATE TABLE NVTX_EVENTS AS ${rows} SELECT t AS start, t + ${LAUNCHES_PER_RANGE * LAUNCH_EVERY_NS - 1} AS end,
      59 AS eventType, iif(n / ${LAUNCHES_PER_RANGE} % 2, '${RANGES[1]}', '${RANGES[0]}') AS text, ${THREAD} AS globalTid,
      0 AS domainId ${from} WHERE n % ${LAUNCHES_PER_RANGE} = 0;`;
  execFileSync('python3', ['-c', 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])', path, script]);
  return launches;
}
