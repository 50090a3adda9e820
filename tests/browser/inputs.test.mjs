// The ways in which a profile reaches the page: as a report, pasted, and from behind a login.

import assert from 'node:assert/strict';
import {once} from 'node:events';
import {mkdirSync, readFileSync, symlinkSync} from 'node:fs';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, opened, ROOT, scratch, settled, site, totals, tracedrop, visit, write} from './harness.mjs';

const fixture = (path) => join(ROOT, 'tests/fixtures', path);
const totalsOf = (path) => JSON.parse(tracedrop('summary', path, '--json')).runs[0].totals;

test('an Nsight Systems report shows its kernels and its NVTX phases', async (t) => {
  const path = fixture('nsight/ranges.nsys-rep');
  const page = await opened(t, path);
  assert.equal((await totals(page)).kernel_ns, totalsOf(fixture('nsight/ranges.sqlite')).kernel_ns);
  await page.locator('[data-table=kernels]').getByText('kernel_15').first().waitFor();
  await page.locator('[data-table=phases]').getByText('backward').first().waitFor();
});

test('a table that is pasted with Ctrl+V opens', async (t) => {
  const page = await visit(t, `${site.origin}/`, {permissions: ['clipboard-read', 'clipboard-write']});
  await page.locator('input#files').waitFor({state: 'attached'});
  await page.evaluate((text) => navigator.clipboard.writeText(text), readFileSync(fixture('printed/pytorch.log'), 'utf8'));
  await page.keyboard.press('ControlOrMeta+v');
  assert.equal(await settled(page), 'ready');
  assert.equal((await totals(page)).kernel_ns, 1_348_415_500);
});

test('a trace in UTF-16 opens', async (t) => {
  const page = await opened(t, write('redirected.json', Buffer.from(`\ufeff${trainingTrace()}`, 'utf16le')));
  assert.equal((await totals(page)).kernel_ns, totalsOf(write('plain.json', trainingTrace())).kernel_ns);
});

test('a browser that is too old gets a message that names the versions in the docs', async (t) => {
  const page = await visit(t);
  await page.addInitScript(() => (CSS.supports = () => false));
  await page.reload({waitUntil: 'commit'});
  assert.equal(await settled(page), 'error');
  const versions = (await page.getByRole('alert').innerText()).match(/[A-Z]\w+ \d[\d.]*\b/g);
  assert.equal(versions.length, 3);
  for (const version of versions) assert.ok(readFileSync(join(ROOT, 'docs/limits.md'), 'utf8').includes(version), version);
});

test('a file behind a login opens where its server allows that, and else the message says what it must send', async (t) => {
  const pages = await serve(DIST);
  const files = createServer((request, response) => {
    const allowed = {'access-control-allow-origin': pages.origin, 'access-control-allow-credentials': 'true'};
    const headers = request.url === '/allowed.json' ? allowed : {'access-control-allow-origin': '*'};
    if (request.headers.cookie === 'user=me') response.writeHead(200, headers).end(trainingTrace());
    else response.writeHead(401, headers).end();
  }).listen(0, '127.0.0.1');
  await once(files, 'listening');
  t.after(() => {
    pages.close();
    files.close().closeAllConnections();
  });
  const origin = `http://127.0.0.1:${files.address().port}`;
  const page = await visit(t, `${pages.origin}/`, {origins: [pages.origin, origin]});
  await page.context().addCookies([{name: 'user', value: 'me', url: origin}]);

  await page.goto(`${pages.origin}/?url=${origin}/allowed.json`);
  assert.equal(await settled(page), 'ready');
  await page.goto(`${pages.origin}/?url=${origin}/any-origin.json`);
  assert.equal(await settled(page), 'error');
  assert.match(await page.getByRole('alert').innerText(), /401.*Log in.*Access-Control-Allow-Credentials: true/s);
});

test('in Node a dangling link costs only itself, and links in a circle are followed once', async () => {
  const folder = join(scratch, 'linked');
  const trace = write('linked/a/trace.json', trainingTrace());
  mkdirSync(join(folder, 'b'));
  symlinkSync('../b', join(folder, 'a/to-b'));
  symlinkSync('../a', join(folder, 'b/to-a'));
  symlinkSync('gone.json', join(folder, 'dangling.json'));
  const {summarize} = await import(pathToFileURL(join(DIST, 'node.js')));
  const {runs} = await summarize(folder);
  assert.deepEqual(runs.map((run) => run.totals.kernel_ns), [totalsOf(trace).kernel_ns]);
  assert.deepEqual(runs[0].notices.map(({code, file}) => [code, file]), [['unreadable-file', join(folder, 'dangling.json')]]);
});

test('a file of no known format gets a link to the list of formats', async (t) => {
  const page = await opened(t, write('notes.txt', 'Remember the milk.'), {expect: 'error'});
  assert.match(await page.getByRole('alert').innerText(), /notes\.txt.*not a format that tracedrop reads/);
  const [manual] = await Promise.all([page.context().waitForEvent('page'), page.getByRole('alert').getByRole('link').click()]);
  await manual.getByRole('heading', {name: 'Formats', exact: true}).waitFor();
});
