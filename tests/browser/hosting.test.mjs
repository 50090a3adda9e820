// The site on a plain server, links that reproduce a view, and what the page saves.

import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {cpSync, readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {gzipSync} from 'node:zlib';
import {trainingTrace} from '../../www/js/samples.js';
import {example} from './docs.mjs';
import {address, DIST, give, opened, rows, saved, scratch, settled, site, totals, tracedrop, visit, write} from './harness.mjs';

test('the docs’ server serves the site from a sub-path, and the docs’ link shows its view', async (t) => {
  cpSync(DIST, join(scratch, 'dist/team/tools'), {recursive: true});
  for (const rank of [0, 1]) write(`dist/team/tools/traces/rank-${rank}.json.gz`, gzipSync(trainingTrace({rank, ranks: 2})));
  const [program, ...args] = example('hosting.md', 'http.server').trim().replace(/\d+$/, '0').split(' ');
  const server = spawn(program, args, {cwd: scratch, env: {...process.env, PYTHONUNBUFFERED: '1'}, stdio: ['ignore', 'pipe', 'ignore']});
  t.after(() => server.kill());
  const [origin] = /http:[^)]+/.exec(await once(server.stdout, 'data'));

  const page = await visit(t, `${origin}team/tools/${example('hosting.md', '?url=').trim()}`);
  assert.equal(await settled(page), 'ready');
  await page.getByText('2 rows').waitFor();
  assert.deepEqual((await rows(page, 'kernels')).map(({calls}) => calls), ['288', '144']);
  await page.getByRole('button', {name: /128x128x64/}).click();
  await page.locator('.histogram').waitFor();
  const colleague = await visit(t, await address(page));
  assert.match(await colleague.locator('.subject h2').innerText(), /128x128x64$/);
});

test('a download shows its progress, and a missing file its status', async (t) => {
  const trace = Buffer.from(trainingTrace());
  let finish;
  const server = createServer((request, response) => {
    if (request.url === '/slow.json') {
      response.writeHead(200, {'content-length': trace.length}).write(trace.subarray(0, 102_400));
      finish = () => response.end(trace.subarray(102_400));
    } else {
      fetch(site.origin + request.url).then(async (file) => {
        response.writeHead(file.status, {'content-type': file.headers.get('content-type') ?? ''}).end(Buffer.from(await file.arrayBuffer()));
      });
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  const page = await visit(t, `http://127.0.0.1:${server.address().port}/?url=slow.json`);
  await page.getByText(/Downloading 100 KiB of \d+ KiB/).waitFor();
  finish();
  assert.equal(await settled(page), 'ready');
  const missing = await visit(t, `${site.origin}/?url=absent.json`);
  assert.match(await missing.getByRole('alert').innerText(), /absent\.json: The server answered 404/);
});

test('a saved summary, whole or cut, is the command line’s and opens with the same totals', async (t) => {
  const many = JSON.parse(trainingTrace());
  many.traceEvents.filter(({cat}) => cat === 'kernel').forEach((kernel, at) => (kernel.name += at % 20));
  const path = write('many.json', JSON.stringify(many));
  const page = await opened(t, path);
  const before = await totals(page);
  const [whole, cut] = [await saved(page, 'Save summary'), await saved(page, 'Save for a dashboard')];
  assert.equal(readFileSync(whole, 'utf8'), tracedrop('summary', path, '--json'));
  assert.equal(readFileSync(cut, 'utf8'), tracedrop('summary', path, '--json', '--top', '50'));
  for (const summary of [whole, cut]) {
    await give(page, summary);
    assert.deepEqual(await totals(page), before);
  }
});

test('the saved report opens from disk with no script or network, and keeps names as text', async (t) => {
  const name = '</td></title><script>alert(1)</script><img src=x>';
  const page = await opened(t, write('<i>.json', trainingTrace().replaceAll('flash_fwd_kernel<128, 128, 64, 4>', name)));
  const url = pathToFileURL(await saved(page, 'Save report')).href;
  const report = await visit(t, url, {javaScriptEnabled: false, offline: true});
  assert.deepEqual(await totals(report), await totals(page));
  assert.deepEqual(await rows(report, 'kernels'), await rows(page, 'kernels'));
  assert.ok((await report.locator('.breakdown span').first().boundingBox()).width > 200);
  assert.deepEqual([await report.locator('script, img, link').count(), report.requested], [0, [url]]);
});

test('the built pages have no inline script and no style attribute', () => {
  for (const page of ['index.html', 'embed.html', 'example/index.html']) {
    assert.doesNotMatch(readFileSync(join(DIST, page), 'utf8'), /<script(?![^>]* src=)|<style| style=/);
  }
});
