// The main flows in Firefox. Playwright drives only its own build of it, so these use Puppeteer.

import assert from 'node:assert/strict';
import {existsSync, readFileSync, statSync} from 'node:fs';
import {join} from 'node:path';
import {after, before, test} from 'node:test';
import {setTimeout as pause} from 'node:timers/promises';
import {gzipSync} from 'node:zlib';
import puppeteer from 'puppeteer-core';
import {findProgram} from '../../scripts/program.js';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, POLICY, ROOT, scratch, site, tracedrop, write} from './harness.mjs';

let firefox;
before(async () => {
  const extraPrefsFirefox = {'browser.download.folderList': 2, 'browser.download.dir': scratch, 'browser.download.alwaysOpenPanel': false};
  const executablePath = findProgram('FIREFOX', ['firefox', 'firefox-esr']);
  firefox = await puppeteer.launch({browser: 'firefox', executablePath, extraPrefsFirefox, defaultViewport: {width: 1440, height: 900}});
});
after(() => firefox.close());

const tracePath = write('train.json', trainingTrace());
const runOf = (path) => JSON.parse(tracedrop('summary', path, '--json')).runs[0];
const SHOWN = '[role=tabpanel][aria-busy=false]';

async function visit(t, url = `${site.origin}/`) {
  const [page, faults] = [await firefox.newPage(), []];
  page.on('pageerror', (error) => faults.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

async function give(page, path, input = 'files') {
  const runs = (await page.$$('.runs .run')).length;
  await (await page.waitForSelector(`input#${input}`)).uploadFile(path);
  await page.waitForSelector(`html[data-state=ready] .runs .run:nth-of-type(${runs + 1}), [role=alert]`, {timeout: 60_000});
  assert.deepEqual(await page.$$eval('[role=alert]', (alerts) => alerts.map(({textContent}) => textContent)), []);
}

async function opened(t, path) {
  const page = await visit(t);
  await give(page, path);
  return page;
}

const attribute = async (page, selector, name) => (await page.waitForSelector(selector)).evaluate((found, name) => found.getAttribute(name), name);
const kernelNs = async (page, within = SHOWN) => Number(await attribute(page, `${within} [data-total=kernel_ns]`, 'data-value'));
const click = async (page, selector) => (await page.waitForSelector(selector)).click();
const tab = (page, table) => click(page, `[role=tab][data-tables^="${table}"]`);

test('in Firefox a trace opens, and its tables sort and save', async (t) => {
  const [page, run] = [await opened(t, tracePath), runOf(tracePath)];
  assert.equal(await kernelNs(page), run.totals.kernel_ns);
  await tab(page, 'kernels');
  await click(page, '.grid.main th[data-column=calls] button');
  await page.waitForSelector('.grid.main[aria-busy=false] th[data-column=calls][aria-sort=descending]');
  const calls = await page.$$eval('.grid.main tbody td.barred', (cells) => cells.map(({title}) => Number(title)));
  assert.deepEqual(calls, run.tables.kernels.rows.map((row) => row[run.tables.kernels.columns.findIndex(({id}) => id === 'calls')]).sort((a, b) => b - a));

  await click(page, 'summary::-p-text(Save)');
  await click(page, 'button::-p-text(Save summary)');
  const file = join(scratch, 'train.summary.json');
  for (let waits = 0; waits < 200 && !(existsSync(file) && statSync(file).size > 0); waits++) await pause(100);
  assert.deepEqual(JSON.parse(readFileSync(file, 'utf8')).runs[0].tables, run.tables);
});

test('in Firefox the timeline draws and zooms, and a baseline is compared', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'timeline');
  const timeline = `${SHOWN} [data-timeline][aria-busy=false]`;
  const span = async () => (await attribute(page, timeline, 'data-view')).split('..').reduce((from, to) => to - from);
  const whole = await span();
  await page.waitForFunction((canvas) => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size > 10;
  }, {}, await page.$(`${timeline} canvas`));
  await page.hover(`${timeline} canvas`);
  await page.keyboard.press('w');
  assert.ok(Math.abs((await span()) - whole / 2) <= 1);

  await click(page, '[role=tab]');
  const slower = write('slower.json', trainingTrace({slowdown: 2}));
  await give(page, slower, 'baseline-files');
  assert.equal(Number(await attribute(page, `${SHOWN} [data-total=kernel_ns][data-baseline]`, 'data-baseline')), runOf(slower).totals.kernel_ns);
});

test('in Firefox a large trace opens, plain and unpacked by a second worker', async (t) => {
  const long = trainingTrace({steps: 700});
  const [plain, packed] = [write('long.json', long), write('long.json.gz', gzipSync(long, {level: 1}))];
  assert.ok(statSync(packed).size > 2 << 20);
  const {kernel_ns} = runOf(plain).totals;
  for (const path of [plain, packed]) assert.equal(await kernelNs(await opened(t, path)), kernel_ns);
});

test('in Firefox a reload brings back the run and the view', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'kernels');
  await click(page, '.grid.main th[data-column=calls] button');
  await page.reload();
  assert.equal(await attribute(page, `${SHOWN} .grid.main[aria-busy=false] th[aria-sort]`, 'data-column'), 'calls');
});

test('in Firefox a SQLite export opens', async (t) => {
  // Synthetic: launches of 300 and 1,000 ns.
  const path = join(ROOT, 'tests/fixtures/nsight/two-launches.sqlite');
  assert.equal(await kernelNs(await opened(t, path)), 1300);
});

test('in Firefox the widget reads a trace on a page of another origin', async (t) => {
  const scripts = await serve(DIST, {headers: {'access-control-allow-origin': '*'}});
  const host = await serve(scratch, {headers: {'content-security-policy': POLICY.replace(/(script|connect)-src/g, `$& ${scripts.origin}`)}});
  t.after(() => [scripts, host].forEach((server) => server.close()));
  write('dashboard.html', `<!doctype html><script type="module" src="${scripts.origin}/widget.js"></script><tracedrop-summary src="train.json"></tracedrop-summary>`);
  const page = await visit(t, `${host.origin}/dashboard.html`);
  assert.equal(await kernelNs(page, 'tracedrop-summary[data-state=ready] >>>'), runOf(tracePath).totals.kernel_ns);
});
