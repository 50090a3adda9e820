// The main flows in WebKit, the engine of Safari.

import assert from 'node:assert/strict';
import {statSync} from 'node:fs';
import {join} from 'node:path';
import {after, before, describe, test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {trainingTrace} from '../../www/js/samples.js';
import {ROOT, site, tracedrop, write} from './harness.mjs';
import {launchWebKit} from './webkit.mjs';

describe('in WebKit', {skip: process.platform !== 'linux' && 'WebKitGTK runs only on Linux'}, () => {
  let webkit;
  before(async () => (webkit = await launchWebKit()));
  after(() => webkit?.close());

  const runOf = (path) => JSON.parse(tracedrop('summary', path, '--json')).runs[0];

  /** Opens a file on a fresh page, and gives its kernel time. */
  async function open(path) {
    await webkit.goto(`${site.origin}/`);
    await webkit.choose('input#files', path);
    await webkit.find('html[data-state=ready], html[data-state=error]');
    assert.deepEqual(await webkit.evaluate(() => [...document.querySelectorAll('[role=alert]')].map((alert) => alert.textContent)), []);
    return Number(await webkit.attribute('[data-total=kernel_ns]', 'data-value'));
  }

  const show = (table) => webkit.evaluate((table) => void (location.hash = `table=${table}`), table);

  test('a trace opens, and shows its kernels and its timeline', async () => {
    const path = write('train.json', trainingTrace());
    assert.equal(await open(path), runOf(path).totals.kernel_ns);
    await show('launches');
    await webkit.find('[data-table=launches] tbody tr');
    await show('timeline');
    await webkit.find('[data-timeline][aria-busy=false] canvas');
    const colours = await webkit.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const canvas = document.querySelector('[data-timeline] canvas');
      const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(data.buffer)).size;
    });
    assert.ok(colours > 10, `${colours} colours`);
  });

  test('a trace above 2 MiB opens, plain and gzipped', async () => {
    const long = trainingTrace({steps: 100});
    // It is stored without compression, to be above 2 MiB and still quick to read.
    const paths = [write('long.json', long), write('long.json.gz', gzipSync(long, {level: 0}))];
    const {kernel_ns} = runOf(paths[0]).totals;
    for (const path of paths) {
      assert.ok(statSync(path).size > 4 << 20);
      assert.equal(await open(path), kernel_ns);
    }
  });

  test('an Nsight Systems report and its export open in the full engine', async () => {
    for (const name of ['ranges.nsys-rep', 'ranges.sqlite']) {
      const path = join(ROOT, 'tests/fixtures/nsight', name);
      assert.equal(await open(path), runOf(path).totals.kernel_ns);
    }
  });
});
