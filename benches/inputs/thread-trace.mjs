// Thread traces grown from those of the corpus.

import {copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gunzipSync} from 'node:zlib';

const HEADER_BYTES = 8;

/**
 * Each engine's trace is the seed's tokens many times over.
 * @param {string} folder
 * @param {string} seed
 * @param {number} times
 */
export function writeRawTrace(folder, seed, times, engines = 1) {
  const names = readdirSync(seed);
  const trace = names.find((name) => name.endsWith('.att.gz')) ?? '';
  const bytes = gunzipSync(readFileSync(join(seed, trace)));
  const long = Buffer.concat([bytes, ...Array(times - 1).fill(bytes.subarray(HEADER_BYTES))]);
  mkdirSync(folder, {recursive: true});
  for (const name of names.filter((name) => name.endsWith('.out'))) copyFileSync(join(seed, name), join(folder, name));
  for (let engine = 0; engine < engines; engine++) {
    writeFileSync(join(folder, trace.replace('engine_0', `engine_${engine}`).replace('.gz', '')), long);
  }
}

/**
 * A `ui_output` folder in which one wave of the seed runs again and again.
 * @param {string} folder
 * @param {string} seed
 * @param {number} waves
 */
export function writeDecodedTrace(folder, seed, waves) {
  const read = (/** @type {string} */ name) => JSON.parse(readFileSync(join(seed, name), 'utf8'));
  const [index, file] = [read('filenames.json'), read('se0_sm0_sl0_wv0.json')];
  mkdirSync(folder, {recursive: true});
  copyFileSync(join(seed, 'code.json'), join(folder, 'code.json'));
  const listed = Array.from({length: waves}, (_, at) => {
    const [name, later] = [`se0_sm0_sl0_wv${at}.json`, at * (file.wave.end - file.wave.begin + 8)];
    const instructions = file.wave.instructions.map((/** @type {number[]} */ [time, ...rest]) => [time + later, ...rest]);
    const wave = {...file.wave, begin: file.wave.begin + later, end: file.wave.end + later, instructions};
    writeFileSync(join(folder, name), JSON.stringify({...file, wave}));
    return [name, wave.begin, wave.end];
  });
  writeFileSync(join(folder, 'filenames.json'), JSON.stringify({...index, wave_filenames: {0: {0: {0: {...listed}}}}}));
  return waves;
}
