// A run and a comparison in a real JupyterLab.

import assert from 'node:assert/strict';
import {join} from 'node:path';
import {test} from 'node:test';
import {trainingTrace} from '../../www/js/samples.js';
import {example} from './docs.mjs';
import {ROOT, scratch, site, totals, tracedrop, write} from './harness.mjs';
import {PYTHON_TOOLS, addressFrom} from './programs.mjs';

const cell = (source, id) => ({cell_type: 'code', id: String(id), source, metadata: {}, outputs: [], execution_count: null});

function startJupyter(t, root) {
  const env = {...process.env, PYTHONPATH: join(ROOT, 'target/python'), PATH: `${PYTHON_TOOLS}:${process.env.PATH}`};
  for (const name of ['JUPYTER_CONFIG_DIR', 'JUPYTER_DATA_DIR', 'JUPYTER_RUNTIME_DIR', 'IPYTHONDIR']) env[name] = join(scratch, name);
  const offline = ['--LabApp.news_url=None', '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate', '--LabApp.extension_manager=readonly'];
  const args = ['--no-browser', '--allow-root', '--ip=127.0.0.1', '--port=0', '--expose-app-in-browser', ...offline];
  return addressFrom(t, join(PYTHON_TOOLS, 'jupyter-lab'), args, {cwd: root, env, stream: 'stderr'});
}

test('a run and a comparison show themselves, with nothing but the connection to the kernel', async (t) => {
  write('kernel/traces/trace.json', trainingTrace());
  write('kernel/slow.json', trainingTrace({slowdown: 1.5}));
  const sources = [
    // Jupyter's server cannot reach this folder, as it could not reach another host's.
    `import os\nos.chdir(${JSON.stringify(join(scratch, 'kernel'))})`,
    example('python.md', 'polars.DataFrame(slowest)'),
    'run',
    'tracedrop.compare(run, tracedrop.open("slow.json"))',
  ];
  const metadata = {kernelspec: {name: 'python3', display_name: 'Python 3', language: 'python'}};
  write('server/profile.ipynb', JSON.stringify({nbformat: 4, nbformat_minor: 5, metadata, cells: sources.map(cell)}));
  const address = new URL(await startJupyter(t, join(scratch, 'server')));

  const context = await site.browser.newContext({viewport: {width: 1440, height: 2200}});
  t.after(() => context.close());
  const strayRequests = [];
  await context.route(
    (url) => url.origin !== address.origin || /tracedrop|widget\.js/.test(url.pathname.split('/').at(-1)),
    (route) => {
      strayRequests.push(route.request().url());
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.setDefaultTimeout(180_000);
  await page.goto(`${address.origin}/lab/tree/profile.ipynb${address.search}`);
  await page.waitForFunction(() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.connectionStatus === 'connected');
  await page.evaluate(() => window.jupyterapp.commands.execute('notebook:run-all-cells'));
  assert.deepEqual(await page.locator('.jp-OutputArea [data-mime-type$="stderr"]').allInnerTexts(), []);

  const [run, comparison] = [0, 1].map((position) => page.locator('tracedrop-summary[data-state=ready]').nth(position));
  await comparison.waitFor();
  if (process.env.SCREENSHOT) await page.screenshot({path: process.env.SCREENSHOT});
  const [expected] = JSON.parse(tracedrop('summary', join(scratch, 'kernel/traces'), '--json')).runs;
  assert.equal((await totals(run)).kernel_ns, expected.totals.kernel_ns);
  assert.ok(await run.locator('[data-table=kernels]').isVisible());
  assert.match(await comparison.locator('.frame').innerText(), /\+\d+\.\d%/);
  assert.match(await page.locator('.jp-OutputArea').nth(1).innerText(), /max_ns/);
  assert.deepEqual(strayRequests, []);
});
