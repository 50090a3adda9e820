// Does for the example dashboard what a nightly job would: summarises a trace for each of five nights.

import {cpSync, writeFileSync} from 'node:fs';
import {gzipSync} from 'node:zlib';
import {trainingTrace} from '../www/js/samples.js';

// The built copy, which has the engine beside it.
const built = new URL('../dist/node.js', import.meta.url);
/** @type {{summarize: import('../www/js/types.js').Summarize}} */
const {summarize} = await import(built.href);
const folder = new URL('example/', built);
cpSync(new URL('../www/example', import.meta.url), folder, {recursive: true});

for (const [index, slowdown] of [1, 1.01, 0.99, 1.18, 1.2].entries()) {
  const name = `night-${index + 1}.json`;
  const trace = new File([trainingTrace({slowdown})], `synthetic-${name}`);
  writeFileSync(new URL(name, folder), JSON.stringify(await summarize(trace, {top: 50})));
}
writeFileSync(new URL('trace.json.gz', folder), gzipSync(trainingTrace({ranks: 2, loadingUs: 2000})));
