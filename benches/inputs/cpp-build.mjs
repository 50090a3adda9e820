// Output of C++ builds.

import {mkdirSync, readdirSync, readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gunzipSync} from 'node:zlib';
import {SHARED} from '../harness.mjs';

const CASES = ['cmake-clang19-before', 'granularity0-verbose-clang22'];

/**
 * @param {string} folder
 * @param {string} ending
 */
export const filesIn = (folder, ending) =>
  readdirSync(folder, {recursive: true, encoding: 'utf8'}).filter((name) => name.endsWith(ending)).map((name) => join(folder, name));

/**
 * Copies of real traces, the largest whenever the sum falls behind `leastBytes`. Each gets a namespace of its own, so that
 * its templates are new. Gives the bytes.
 * @param {string} folder
 * @param {number} units
 */
export function writeBuild(folder, units, leastBytes = 0) {
  const originals = CASES.flatMap((name) => filesIn(join(SHARED, 'corpus/clang-build', name, 'input'), '.json.gz'));
  const traces = originals.map((file) => gunzipSync(readFileSync(file)).toString()).sort((a, b) => b.length - a.length);
  let bytes = 0;
  for (let unit = 0; unit < units; unit++) {
    const isBehind = bytes < (unit * leastBytes) / (units - 10);
    const trace = traces[isBehind ? 0 : 1 + (unit % (traces.length - 1))].replaceAll('meshkit::', `module${unit}::`);
    const target = join(folder, `lib${unit % 50}/CMakeFiles/lib.dir`);
    mkdirSync(target, {recursive: true});
    writeFileSync(join(target, `unit${unit}.cpp.json`), trace);
    bytes += trace.length;
  }
  return bytes;
}

/**
 * One build, 64 steps at a time.
 * @param {string} path
 * @param {number} steps
 */
export function writeNinjaLog(path, steps) {
  const lines = Array.from({length: steps}, (_, at) =>
    [at * 10 + (at % 7), at * 10 + 640, 0, `lib${at % 50}/CMakeFiles/lib.dir/unit${at}.cpp.o`, at.toString(16)].join('\t'));
  writeFileSync(path, `# ninja log v5\n${lines.join('\n')}\n`);
  return steps;
}
