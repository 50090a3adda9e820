// What users install, tried outside the checkout.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readFileSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {trainingTrace} from '../../www/js/samples.js';
import {example} from './docs.mjs';
import {ROOT, scratch, tracedrop, write} from './harness.mjs';

const run = (program, ...args) => execFileSync(program, args, {cwd: scratch, encoding: 'utf8', stdio: 'pipe'});
for (const rank of [0, 1]) write(`traces/${rank}.json`, trainingTrace({rank, ranks: 2}));
const expected = JSON.parse(tracedrop('summary', join(scratch, 'traces'), '--json'));

test('the npm tarball summarises traces in Node, and its types hold', () => {
  const {version} = JSON.parse(readFileSync(join(ROOT, 'target/npm/package.json')));
  write('package.json', '{"type": "module"}');
  run('npm', 'install', '--offline', '--no-audit', '--no-fund', join(ROOT, `target/tracedrop-${version}.tgz`));
  write('docs.js', example('embedding.md', "from 'tracedrop'"));
  assert.equal(Number(run('node', 'docs.js')), expected.runs[0].totals.launches);

  run('tar', 'czf', 'traces.tgz', 'traces');
  write('bytes.js', `
    import {readFileSync} from 'node:fs';
    import {summarize} from 'tracedrop';
    const failure = await summarize(new File([], 'empty.json')).catch((error) => error.message);
    console.log(JSON.stringify([await summarize(readFileSync('traces.tgz')), failure]));`);
  const [summary, failure] = JSON.parse(run('node', 'bytes.js'));
  assert.deepEqual(summary, expected);
  assert.match(failure, /^empty\.json: The file is empty/);

  write('typed.ts', `
    import {summarize} from 'tracedrop';
    import 'tracedrop/widget.js';
    const time: number | null = (await summarize(new Blob())).runs[0].totals.kernel_ns;
    document.querySelector('tracedrop-summary')?.addEventListener('select', ({detail}) => detail.table.length + Number(time));
    // @ts-expect-error a number is no source
    await summarize(7);`);
  assert.equal(run(join(ROOT, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', 'typed.ts'), '');
});

test('cargo install from the repository gives a command line that summarises traces', () => {
  // The debug profile, with the dependencies that the Rust tests built, keeps this short. The target folder stays its own,
  // since cargo moves the program out of it.
  const reuse = ['--debug', '--locked', '--config', `build.build-dir=${JSON.stringify(join(ROOT, 'target'))}`];
  run('cargo', 'install', '--git', pathToFileURL(ROOT).href, 'tracedrop', '--root', 'installed', ...reuse);
  assert.deepEqual(readdirSync(join(scratch, 'installed/bin')), ['tracedrop']);
  const {totals} = JSON.parse(run('installed/bin/tracedrop', 'summary', 'traces', '--json')).runs[0];
  assert.equal(totals.kernel_ns, expected.runs[0].totals.kernel_ns);
  assert.throws(() => run('installed/bin/tracedrop', 'open', 'traces', '--no-browser'), /built without the page.*pip install/);
});
