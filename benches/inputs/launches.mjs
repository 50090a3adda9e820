// Files of Nsight and ROCm, grown by repeating the launches of one in the corpus, later and under new ids.

import {execFileSync} from 'node:child_process';
import {readFileSync, writeFileSync} from 'node:fs';
import {gunzipSync} from 'node:zlib';

/** Longer than any seed lasts. */
const COPY_NS = 1e12;
const COPY_IDS = 1e5;

const bytesOf = (/** @type {string} */ path) => (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path));

/**
 * @param {string} path
 * @param {string} seed
 * @param {number} copies
 * @param {{ids: string[], times?: string[]}} columns
 */
export function repeatCsv(path, seed, copies, {ids, times = []}) {
  const cellsOf = (/** @type {string} */ line) => line.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/);
  const [head, ...rows] = bytesOf(seed).toString().trim().split(/\r?\n/).map(cellsOf);
  const steps = head.map((cell) => cell.replaceAll('"', '')).map((name) => (ids.includes(name) ? COPY_IDS : times.includes(name) ? COPY_NS : 0));
  const moved = (/** @type {string} */ cell, /** @type {number} */ by) => (by ? cell.replace(/\d+/, (number) => `${BigInt(number) + BigInt(by)}`) : cell);
  const copy = (/** @type {unknown} */ _, /** @type {number} */ at) =>
    rows.map((cells) => `${cells.map((cell, column) => moved(cell, steps[column] * at)).join()}\n`).join('');
  writeFileSync(path, `${head.join()}\n${Array.from({length: copies}, copy).join('')}`);
}

/**
 * Repeats the blocks, which follow the magic number and one header behind its length.
 * @param {string} path
 * @param {string} seed
 * @param {number} copies
 */
export function repeatNcuReport(path, seed, copies) {
  const bytes = bytesOf(seed);
  writeFileSync(path, Buffer.concat([bytes, ...Array(copies - 1).fill(bytes.subarray(8 + bytes.readUInt32LE(4)))]));
}

/**
 * @param {string} path
 * @param {string} seed
 * @param {number} copies
 * @param {{tables: string[], ids: string[]}} what the starts of the tables' names, and their columns that hold ids
 */
export function repeatDatabase(path, seed, copies, {tables, ids}) {
  writeFileSync(path, bytesOf(seed));
  const script = `import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
steps = {'start': ${COPY_NS}, 'end': ${COPY_NS}, **dict.fromkeys(${JSON.stringify(ids)}, ${COPY_IDS})}
for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
    if table.startswith(tuple(${JSON.stringify(tables)})):
        columns = [row[1] for row in database.execute(f'PRAGMA table_info("{table}")')]
        (last,) = database.execute(f'SELECT max(rowid) FROM "{table}"').fetchone()
        for copy in range(1, ${copies}):
            cells = ', '.join(f'"{name}" + {steps[name] * copy}' if name in steps else f'"{name}"' for name in columns)
            database.execute(f'INSERT INTO "{table}" SELECT {cells} FROM "{table}" WHERE rowid <= {last}')
database.commit()`;
  execFileSync('python3', ['-c', script, path]);
}

/**
 * Keeps the seed's first dispatches, with their symbols, and repeats them.
 * @param {string} path
 * @param {string} seed
 * @param {number} launches
 */
export function writeRocprofJson(path, seed, launches) {
  const [process] = JSON.parse(bytesOf(seed).toString())['rocprofiler-sdk-tool'];
  const first = process.buffer_records.kernel_dispatch.slice(0, 1000);
  const kernels = new Set(first.map((/** @type {any} */ record) => record.dispatch_info.kernel_id));
  const kernel_dispatch = Array.from({length: launches}, (_, at) => {
    const [record, later] = [first[at % first.length], Math.floor(at / first.length) * COPY_NS];
    const times = {start_timestamp: record.start_timestamp + later, end_timestamp: record.end_timestamp + later};
    return {...record, ...times, correlation_id: {internal: at + 1}, dispatch_info: {...record.dispatch_info, dispatch_id: at + 1}};
  });
  const kernel_symbols = process.kernel_symbols.filter((/** @type {any} */ symbol) => kernels.has(symbol.kernel_id));
  writeFileSync(path, JSON.stringify({'rocprofiler-sdk-tool': [{...process, kernel_symbols, buffer_records: {kernel_dispatch}}]}));
  return launches;
}
