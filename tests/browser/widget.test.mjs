// The widget on a dashboard of another origin than its script's, both under the strict policy.

import assert from 'node:assert/strict';
import {execSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import {cpSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {after, test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {example} from './docs.mjs';
import {DIST, POLICY, ROOT, TRACEDROP, corpus, rows, scratch, settled, site, totals, tracedrop, visit, write} from './harness.mjs';

const cors = {'access-control-allow-origin': '*'};
// The site is served with the header that the docs ask for, and nothing else.
const [header, allowed] = example('embedding.md', 'Access-Control-Allow-Origin').trim().split(': ');
const scripts = await serve(DIST, {headers: {[header]: allowed}});
const policy = POLICY.replace(/(script|connect)-src/g, `$& ${scripts.origin}`) + `; frame-src ${scripts.origin}`;
const host = await serve(scratch, {headers: {...cors, 'content-security-policy': policy}});
const lenientHost = await serve(scratch);
after(() => [scripts, host, lenientHost].forEach((server) => server.close()));

write('traces/train.json', trainingTrace());
write('trace.json.gz', gzipSync(trainingTrace({steps: 2})));
execSync(example('embedding.md', '--top 50'), {cwd: scratch, env: {PATH: `${dirname(TRACEDROP)}:${process.env.PATH}`}});
const {kernel_ns: summaryNs} = JSON.parse(readFileSync(join(scratch, 'summary.json'))).runs[0].totals;
const {kernel_ns: traceNs} = JSON.parse(tracedrop('summary', join(scratch, 'trace.json.gz'), '--json')).runs[0].totals;
const SCRIPT = `<script type="module" src="${scripts.origin}/widget.js"></script>`;

let pages = 0;
function dashboard(t, body, {origin = host.origin, ...options} = {}) {
  write(`${++pages}.html`, `<!doctype html><meta charset="utf-8"><link rel="icon" href="favicon">${body}`);
  return visit(t, `${origin}/${pages}.html`, {origins: [origin, host.origin, scripts.origin, site.origin], ...options});
}

const tag = (attributes) => `<tracedrop-summary ${attributes}></tracedrop-summary>`;
const ready = (within) => within.locator('tracedrop-summary[data-state=ready]').waitFor();
const set = (page, name, value) => page.locator('tracedrop-summary').evaluate((widget, pair) => widget.setAttribute(...pair), [name, value]);
const engineDownloads = (page) => page.requested.filter((url) => /engine.*\.wasm$/.test(url)).length;

test('the one tag of the docs shows a summary without the engine, and links to the full page', async (t) => {
  const page = await dashboard(t, example('embedding.md', '<script', scripts.origin));
  await ready(page);
  assert.equal((await totals(page)).kernel_ns, summaryNs);
  assert.match(await page.locator('[data-table=phases]').innerText(), /Compute/);
  assert.equal((await rows(page, 'kernels')).length, 5);
  await page.getByRole('button', {name: 'Calls'}).click();
  await page.locator('th[data-column=calls][aria-sort=descending]').waitFor();
  assert.equal((await rows(page, 'kernels'))[0].calls, '144');
  assert.deepEqual([page.requested.filter((url) => url.includes('engine')), page.workers()], [[], []]);
  const [full] = await Promise.all([page.context().waitForEvent('page'), page.getByRole('link', {name: 'Open in tracedrop'}).click()]);
  assert.equal(await settled(full), 'ready');
  assert.equal((await totals(full)).kernel_ns, summaryNs);
});

test('attributes are live, and any table of a raw trace can be shown', async (t) => {
  const page = await dashboard(t, SCRIPT + tag('src="summary.json"'));
  await ready(page);
  await set(page, 'src', 'trace.json.gz');
  await ready(page);
  assert.equal((await totals(page)).kernel_ns, traceNs);
  await set(page, 'rows', '3');
  await set(page, 'table', 'launches');
  assert.deepEqual((await rows(page, 'launches')).map(({id}) => id), ['0', '1', '2']);
  await set(page, 'table', 'nothing');
  await page.getByText('This run has no table “nothing”.').waitFor();
});

test('twenty widgets share one engine', async (t) => {
  const page = await dashboard(t, SCRIPT + tag('src="trace.json.gz"').repeat(20));
  await page.locator('tracedrop-summary[data-state=ready]').nth(19).waitFor();
  assert.equal(await page.locator(`[data-total=kernel_ns][data-value="${traceNs}"]`).count(), 20);
  assert.equal(engineDownloads(page), 1);
});

test('the JavaScript of the docs loads a trace and hears a selection', async (t) => {
  write('api.js', example('embedding.md', 'widget.load'));
  const page = await dashboard(t, `${SCRIPT}${tag('')}<script type="module" src="api.js"></script>`);
  const logged = () => page.waitForEvent('console', (message) => message.type() === 'log').then((message) => message.text());
  assert.equal(await logged(), String(traceNs));
  const [selected] = await Promise.all([logged(), page.getByRole('button', {name: /^flash_fwd/}).click()]);
  assert.equal(selected, 'kernels flash_fwd_kernel<128, 128, 64, 4>');
});

test('load and summarize take a File, a Blob, a URL and bytes, and failures reject and fire error', async (t) => {
  const page = await dashboard(t, SCRIPT + tag(''));
  const result = await page.evaluate(async (script) => {
    const {summarize} = await import(script);
    const [widget, url] = [document.querySelector('tracedrop-summary'), new URL('trace.json.gz', location.href)];
    const bytes = await (await fetch(url)).arrayBuffer();
    const [events, times] = [[], []];
    for (const type of ['load', 'error']) widget.addEventListener(type, ({detail}) => events.push(`${type} ${Object.keys(detail)}`));
    for (const source of [new File([bytes], 't.gz'), new Blob([bytes]), url, bytes, new Uint8Array(bytes)]) {
      for (const summary of [await widget.load(source), widget.summary, await summarize([source], {top: 2})]) {
        times.push(summary.runs[0].totals.kernel_ns);
      }
    }
    return {times, events, failure: await widget.load(new File(['hello'], 'a.txt')).catch((error) => error.message)};
  }, `${scripts.origin}/widget.js`);
  assert.deepEqual(result.times, Array(15).fill(traceNs));
  assert.deepEqual(result.events, [...Array(5).fill('load summary'), 'error message']);
  assert.match(result.failure, /^a\.txt: This seems to be plain text/);
});

test('a 404, a CORS refusal, a bad file and a newer summary each show their cause', async (t) => {
  write('photo.png', Buffer.from('89504e470d0a1a0a', 'hex'));
  write('future.json', '{"tracedrop": 7, "runs": []}');
  const page = await dashboard(t, SCRIPT + tag(''), {origin: lenientHost.origin});
  const causes = [['absent.json', /answered 404/], [`${site.origin}/example/night-1.json`, /CORS/], ['photo.png', /PNG image/], ['future.json', /format version 7/]];
  for (const [src, cause] of causes) {
    await set(page, 'src', src);
    assert.match(await page.locator('tracedrop-summary[data-state=error] [role=alert]').innerText(), cause);
  }
  await set(page, 'src', 'summary.json');
  await ready(page);
});

test('it works inside React, and after being removed and added again', async (t) => {
  for (const name of ['react', 'react-dom']) cpSync(join(ROOT, `node_modules/${name}/umd/${name}.production.min.js`), join(scratch, `${name}.js`));
  const page = await dashboard(t, `<script src="react.js"></script><script src="react-dom.js"></script>${SCRIPT}<div id="app"></div>`);
  const render = (src) =>
    page.evaluate((src) => {
      const {React, ReactDOM} = globalThis;
      globalThis.root ??= ReactDOM.createRoot(document.getElementById('app'));
      ReactDOM.flushSync(() => globalThis.root.render(src && React.createElement('tracedrop-summary', {src, rows: 2})));
    }, src);
  for (const [src, time] of [['summary.json', summaryNs], [null], ['summary.json', summaryNs], ['trace.json.gz', traceNs]]) {
    await render(src);
    if (src) await page.locator(`[data-state=ready] [data-value="${time}"]`).waitFor();
  }
  const requests = page.requested.length;
  await page.locator('tracedrop-summary').evaluate(async (widget) => {
    widget.remove();
    await new Promise((resolve) => setTimeout(resolve, 20));
    document.body.append(widget);
  });
  await ready(page);
  await page.getByRole('button', {name: 'Calls'}).click();
  await page.locator('th[data-column=calls][aria-sort]').waitFor();
  assert.equal(page.requested.length, requests);
});

test('it fits 320 px, keeps its styles apart from the host’s, and follows its scheme and variables', async (t) => {
  write('hostile.css', `
    * { color: red !important; font: italic 40px/3 serif !important; letter-spacing: 5px; text-transform: uppercase }
    table, dl, button { display: none !important }
    tracedrop-summary { width: 320px; --tracedrop-border: rgb(1, 2, 3) }
    .dark { color-scheme: dark }`);
  const page = await dashboard(t, `<link rel="stylesheet" href="hostile.css">${SCRIPT}<p class="totals">host</p>${tag('src="summary.json"')}`);
  await ready(page);
  const style = (selector, name) => page.locator(selector).first().evaluate((element, name) => getComputedStyle(element)[name], name);
  const inside = await Promise.all(['fontSize', 'fontStyle', 'letterSpacing', 'textTransform'].map((name) => style('.sheet td', name)));
  assert.deepEqual([...inside, await style('p.totals', 'display')], ['13px', 'normal', 'normal', 'none', 'block']);
  assert.equal(await style('.frame', 'borderTopColor'), 'rgb(1, 2, 3)');
  for (const selector of ['.frame', '.top']) {
    assert.ok(await page.locator(selector).evaluate((box) => box.offsetWidth <= 320 && box.scrollWidth <= box.clientWidth));
  }
  assert.ok(await page.locator('th[data-column=total_ns]').isVisible());
  const isDark = async () => (await style('.frame', 'backgroundColor')) !== 'rgb(255, 255, 255)';
  const seen = [await isDark()];
  const changes = [
    () => page.emulateMedia({colorScheme: 'dark'}),
    () => page.emulateMedia({colorScheme: 'light'}),
    () => page.evaluate(() => document.body.classList.add('dark')),
    () => set(page, 'theme', 'light'),
  ];
  for (const change of changes) seen.push(await change().then(isDark));
  assert.deepEqual(seen, [false, true, false, true, false]);
});

test('the example dashboard plots its history and hears selections', async (t) => {
  const page = await visit(t, `${site.origin}/example/`);
  await page.locator('tracedrop-summary[data-state=ready]').nth(2).waitFor();
  const nights = [1, 2, 3, 4, 5].map((night) => JSON.parse(readFileSync(join(DIST, `example/night-${night}.json`))).runs[0]);
  const plotted = (series) => page.locator(`[data-series="${series}"] [data-value]`).evaluateAll((dots) => dots.map((dot) => Number(dot.dataset.value)));
  assert.deepEqual(await plotted('step_ns'), nights.map(({totals}) => totals.step_ns));
  assert.match(await page.locator('[data-step]').innerText(), /^Mean step stepped \+\d+\.\d% at synthetic-night-4/);
  assert.deepEqual(await plotted(nights[0].tables.kernels.rows[0][0]), nights.map(({tables}) => tables.kernels.rows[0][tables.kernels.columns.findIndex(({id}) => id === 'total_ns')]));
  const changed = page.locator('#operators');
  assert.equal(await changed.locator('[data-total=kernel_ns]').getAttribute('data-baseline'), String(nights[0].totals.kernel_ns));
  const [largest] = await rows(changed, 'operators');
  assert.deepEqual([largest.name, Math.round(largest.change_pct)], ['aten::mm', 20]);
  await changed.getByRole('button', {name: 'aten::gelu'}).click();
  assert.equal(await page.locator('output').innerText(), 'Selected in operators: aten::gelu');
});

test('a frame takes an address, or bytes from its parent, and says only that it is ready', async (t) => {
  const byAddress = example('embedding.md', '<iframe', scripts.origin).replace('https://example.org', host.origin);
  write('frame.js', `globalThis.heard = []; addEventListener('message', ({data}) => heard.push(data));\n${example('embedding.md', 'postMessage', scripts.origin)}`);
  const page = await dashboard(t, `${byAddress}<script type="module" src="frame.js"></script>`);
  for (const [at, time] of [summaryNs, traceNs].entries()) {
    const frame = page.locator('iframe').nth(at).contentFrame();
    await ready(frame);
    assert.equal((await totals(frame)).kernel_ns, time);
  }
  assert.deepEqual(await page.evaluate(() => globalThis.heard), [{tracedrop: 'ready'}, {tracedrop: 'ready'}]);
});

const summaryOf = (name, options) => write(name, tracedrop('summary', write(`raw/${name}`, trainingTrace(options)), '--json', '--top', '50'));

test('a baseline gives the page’s sentences, and the link hands both runs over from a host without CORS', async (t) => {
  const [before, after] = [summaryOf('before.json', {}), summaryOf('after.json', {slowdown: 1.5})];
  const page = await dashboard(t, SCRIPT + tag('src="after.json" baseline="before.json"'), {origin: lenientHost.origin});
  await ready(page);
  const {findings, totals: {kernel_ns}} = JSON.parse(tracedrop('diff', before, after, '--json'));
  assert.deepEqual(await page.locator('[data-finding] p:first-child').allInnerTexts(), findings.slice(0, 5).map(({sentence}) => sentence));
  const [full] = await Promise.all([page.context().waitForEvent('page'), page.getByRole('link', {name: 'Open in tracedrop'}).click()]);
  for (const load of [() => {}, () => full.reload()]) {
    await load();
    await full.locator(`html[data-state=ready] [data-total=kernel_ns][data-value="${kernel_ns.after}"][data-baseline="${kernel_ns.before}"]`).waitFor();
  }
});

test('the trend ends with src, addresses may hold commas, and what is missing costs only itself', async (t) => {
  for (const night of [1, 2, 3]) summaryOf(`night,${night}.json`, {loadingUs: 24_000 + night});
  summaryOf('today.json', {loadingUs: 3000});
  const history = 'history="night,1.json, night,2.json gone.json night,3.json"';
  const page = await dashboard(t, SCRIPT + tag(`src="today.json" baseline="absent.json" ${history}`));
  await ready(page);
  assert.equal(await page.locator('[data-series=step_ns] [data-value]').count(), 4);
  assert.match(await page.locator('[data-step="3"]').innerText(), /^Mean step stepped −2\d\.\d% at today\.json/);
  assert.deepEqual((await page.getByRole('alert').allInnerTexts()).map((text) => text.split(':')[0]), ['Not compared with the baseline', 'Left out of the trend']);
  const withoutSrc = await dashboard(t, SCRIPT + tag('history="night,1.json night,2.json gone.json"'));
  await ready(withoutSrc);
  assert.equal(await withoutSrc.locator('h2').innerText(), 'night,2.json');
});

test('between vendors the widget leads with the table that the command line does', async (t) => {
  const [before, after] = ['h100', 'mi300x'].map((name) => corpus(t, `pytorch/bert-h100-vs-mi300x/${name}.json.gz`));
  if (!before) return;
  for (const [name, path] of Object.entries({before, after})) write(`vendors/${name}.json`, tracedrop('summary', path, '--json', '--top', '50'));
  const page = await dashboard(t, SCRIPT + tag('src="vendors/after.json" baseline="vendors/before.json"'));
  assert.match(await page.locator('.top').getAttribute('data-table'), /^(classes|operators)$/);
});

test('the docs’ server and tags alone make a dashboard with a trend on another origin', async (t) => {
  const [, ...args] = example('embedding.md', 'serve.js').trim().replace('8000', '0').split(' ');
  const server = spawn(process.execPath, args, {cwd: ROOT, stdio: ['ignore', 'pipe', 'ignore']});
  t.after(() => server.kill());
  const [origin] = /http:\/\/[^/]+/.exec(await once(server.stdout, 'data'));
  for (const day of ['monday', 'tuesday', 'wednesday', 'today']) summaryOf(`${day}.json`, {slowdown: day === 'today' ? 2 : 1});
  const body = example('embedding.md', '<script', origin) + example('embedding.md', 'history=');
  const page = await dashboard(t, body, {origin: lenientHost.origin, origins: [lenientHost.origin, origin]});
  await page.locator('tracedrop-summary[data-state=ready]').nth(1).waitFor();
  assert.deepEqual([await page.locator('[data-trend="4"] [data-step]').count(), await page.getByRole('alert').count()], [1, 0]);
});
