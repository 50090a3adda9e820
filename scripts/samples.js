// Writes the start page's samples of the formats that `www/js/samples.js` does not make. The page fetches one on a click.
import {mkdirSync, readdirSync, readFileSync, writeFileSync} from 'node:fs';
import {buildFolder} from './samples/build.js';
import {countersCsv} from './samples/counters.js';
import {kernelTraceCsv} from './samples/rocprof.js';

/** @param {string} path */
const fixture = (path) => readFileSync(`tests/fixtures/${path}`);

/**
 * @param {string} path
 * @returns {[string, Buffer][]}
 */
const fixtureFolder = (path) => readdirSync(`tests/fixtures/${path}`).map((name) => [name, fixture(`${path}/${name}`)]);

/** @type {(folder: string, files: [string, string | Buffer][]) => [string, string | Buffer][]} */
const inFolder = (folder, files) => files.map(([path, content]) => [`${folder}/${path}`, content]);

/** @type {Record<string, [path: string, content: string | Buffer][]>} */
const SAMPLES = {
  counters: [['synthetic-counters.csv', countersCsv()]],
  rocprof: [['synthetic_kernel_trace.csv', kernelTraceCsv()]],
  build: inFolder('synthetic-build', buildFolder()),
  kokkos: inFolder('kokkos-four-ranks', fixtureFolder('kokkos/ranks')),
  xla: [['jax-on-a-cpu.xplane.pb.gz', fixture('xla/cpu.xplane.pb.gz')]],
  'thread-trace': inFolder('synthetic-thread-trace', fixtureFolder('thread-trace/gfx942-irregular')),
};

mkdirSync('dist/samples', {recursive: true});
for (const [name, files] of Object.entries(SAMPLES)) {
  const encoded = files.map(([path, content]) => [path, Buffer.from(content).toString('base64')]);
  writeFileSync(`dist/samples/${name}.json`, JSON.stringify(encoded));
}
