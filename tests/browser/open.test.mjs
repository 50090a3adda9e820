// `tracedrop open`, from the program that carries the site and from the Python package as users install it.

import assert from 'node:assert/strict';
import {execFile} from 'node:child_process';
import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {promisify} from 'node:util';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, ROOT, TRACEDROP, scratch, settled, totals, tracedrop, visit, write} from './harness.mjs';
import {PYTHON_TOOLS, addressFrom} from './programs.mjs';

for (const rank of [0, 1]) write(`two ranks/rank #${rank} 100%.json`, trainingTrace({rank, ranks: 2}));
for (let rank = 0; rank < 8; rank++) write(`eight/rank-${rank}.json`, trainingTrace({rank, ranks: 8}));

async function checkOpens(t, program, folder, ...flags) {
  const page = await visit(t, await addressFrom(t, program, ['open', folder, '--no-browser', ...flags], {cwd: scratch}));
  assert.equal(await settled(page), 'ready');
  const [expected] = JSON.parse(tracedrop('summary', join(scratch, folder), '--json', ...flags)).runs;
  const shown = await totals(page);
  assert.deepEqual([shown.launches, shown.kernel_ns], [expected.totals.launches, expected.totals.kernel_ns]);
  assert.ok((await page.locator('body').innerText()).includes(folder));
}

/** Installs into a fresh environment outside the checkout, and gives the path of its command line. */
async function installed(name, requirement, env = {}) {
  const uv = (...args) => promisify(execFile)(join(PYTHON_TOOLS, 'uv'), args, {cwd: scratch, env: {...process.env, ...env}});
  await uv('venv', '--python', join(PYTHON_TOOLS, 'python'), name);
  await uv('pip', 'install', '--python', name, requirement);
  return join(scratch, name, 'bin/tracedrop');
}

test('the program shows a few files, many files, and a filter', async (t) => {
  await checkOpens(t, TRACEDROP, 'two ranks');
  await checkOpens(t, TRACEDROP, 'eight', '--rank', '3');
});

test('the wheel, installed afresh, shows a trace', async (t) => {
  const folder = join(ROOT, 'target/test-wheel');
  const [wheel] = readdirSync(folder);
  assert.match(wheel, /-cp39-abi3-/);
  await checkOpens(t, await installed('from-wheel', join(folder, wheel)), 'two ranks');
});

test('the package, installed from the repository, shows a trace', async (t) => {
  // The built site, and the debug profile with the dependencies that are compiled already, keep this short.
  const reuse = {TRACEDROP_SITE: DIST, CARGO_TARGET_DIR: join(ROOT, 'target'), MATURIN_PEP517_ARGS: '--profile dev'};
  await checkOpens(t, await installed('from-git', `git+${pathToFileURL(ROOT)}`, reuse), 'two ranks');
});
