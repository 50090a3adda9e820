// From a table to a cause by single clicks, and back again with everything as it was.
import assert from 'node:assert/strict';
import {readdirSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {test} from 'node:test';
import {trainingTrace} from '../../www/js/samples.js';
import {address, corpus, drawn, give, menu, opened, parameter, ROOT, rows, screen, settled, site, tab, visit, write} from './harness.mjs';

const trace = trainingTrace();
const tracePath = write('train.json', trace);
const follow = (page, name) => page.getByRole('link', {name, exact: true}).or(page.getByRole('button', {name, exact: true})).click();
const picked = (page, name) => page.locator('.picked code', {hasText: name}).waitFor();
const hasFocus = async (page, locator) => page.waitForFunction((element) => element === document.activeElement, await locator.elementHandle());

async function inView(page) {
  await drawn(page);
  return (await page.locator('[data-timeline]').getAttribute('data-view')).split('..').map(Number);
}

test('a kernel leads to its slowest launch, its slice, its call and its operator, and Back retraces that', async (t) => {
  const page = await visit(t, undefined, {viewport: {width: 1440, height: 400}});
  await give(page, tracePath);
  await tab(page, 'Kernels', 'kernels');
  await page.getByRole('button', {name: 'Mean', exact: true}).click();
  await page.getByRole('searchbox').fill('mean > 100us');
  await drawn(page);
  const before = await rows(page, 'kernels');
  const scrolled = await page.evaluate(() => (scrollTo(0, document.body.scrollHeight), scrollY));
  assert.ok(scrolled > 0);
  await page.getByRole('button', {name: /^flash_fwd/}).click();

  await follow(page, 'Slowest launch');
  const launches = JSON.parse(trace).traceEvents.filter(({name}) => name.startsWith('flash_fwd'));
  const slowestNs = Math.round(Math.max(...launches.map(({dur}) => dur)) * 1000);
  await page.locator(`[data-fact=duration_ns] dd[title="${slowestNs}"]`).waitFor();
  const [id, start] = await Promise.all(['id', 'start_ns'].map((fact) => page.locator(`[data-fact=${fact}] dd`).first().getAttribute('title')));

  await follow(page, 'Show on the timeline');
  await picked(page, 'flash_fwd');
  const zoomed = await inView(page);
  assert.ok(zoomed[0] < Number(start) && zoomed[1] > Number(start) + slowestNs && zoomed[1] - zoomed[0] < 4 * slowestNs);
  assert.match(await page.locator('.arguments').innerText(), /Grid\s*2048 × 1 × 1[^]*Stream\s*7[^]*255/);
  await follow(page, 'Go to its call');
  await picked(page, 'cudaLaunchKernel');
  await follow(page, 'Go to its operator');
  await picked(page, 'aten::_flash_attention_forward');
  assert.match(await page.locator('.arguments').innerText(), /4, ?2048, ?32, ?128/);
  await follow(page, 'Its kernels');
  await page.locator('.subject h2', {hasText: 'aten::_flash_attention_forward'}).waitFor();

  for (const name of ['aten::_flash_attention_forward', 'cudaLaunchKernel', 'flash_fwd']) {
    await page.goBack();
    await picked(page, name);
  }
  assert.deepEqual(await inView(page), zoomed);
  await follow(page, 'Details');
  await page.locator(`[data-fact=id] dd[title="${id}"]`).waitFor();
  await page.goBack();
  await picked(page, 'flash_fwd');
  for (const name of ['Show on the timeline', 'Slowest launch']) {
    await page.goBack();
    await hasFocus(page, page.getByRole('link', {name}).and(page.locator(':focus')));
  }
  await page.goBack();
  await hasFocus(page, page.locator('.grid.main[aria-busy=false]'));
  assert.deepEqual(await rows(page, 'kernels'), before);
  assert.match(await page.locator('tr.pointed').innerText(), /^flash_fwd/);
  assert.equal(await page.evaluate(() => scrollY), scrolled);
});

test('a table among the details keeps its sort and scroll, and a tab its filter', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'Kernels', 'kernels');
  await page.getByRole('searchbox').fill('gemm');
  await drawn(page);
  await page.getByRole('button', {name: /256x128x64/}).click();
  const grid = page.locator('[data-table=launches]');
  await grid.getByRole('button', {name: 'Duration'}).click();
  await drawn(page);
  await grid.evaluate((grid) => (grid.scrollTop = 3000));
  await grid.locator('tr[aria-rowindex="104"]').waitFor();
  const before = await rows(page, 'launches');
  await grid.locator('tr[aria-rowindex="104"] .open').click();
  await page.locator('[data-fact=id]').waitFor();
  await page.goBack();
  await grid.locator('tr.pointed[aria-rowindex="104"]').waitFor();
  await drawn(page);
  assert.deepEqual(await rows(page, 'launches'), before);
  await tab(page, 'Steps', 'steps');
  await tab(page, 'Kernels', 'kernels');
  assert.equal(await page.getByRole('searchbox').inputValue(), 'gemm');
});

test('a table filters by comparison, groups by a column and shows chosen columns, and its link keeps all that', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'Launches', 'launches');
  await page.getByRole('searchbox').fill('duration > 1');
  await page.getByText('Compare Duration with a time with its unit').waitFor();
  await page.getByRole('searchbox').fill('duration > 1 ms');
  await page.getByLabel('Group by').selectOption('Operator');
  const long = JSON.parse(trace).traceEvents.filter(({cat, dur}) => cat === 'kernel' && dur > 1000);
  await page.getByText('1 group', {exact: true}).waitFor();
  const [{operator, rows: count, total_ns}] = await rows(page, 'launches');
  assert.deepEqual([operator, Number(count), Number(total_ns)], ['aten::mm', long.length, long.reduce((sum, {dur}) => sum + Math.round(dur * 1000), 0)]);
  await follow(page, 'aten::mm');
  await page.getByText(`${long.length} rows`).waitFor();
  const columns = await menu(page, 'Columns');
  await columns.getByLabel('Step', {exact: true}).check();
  await columns.getByLabel('Registers', {exact: true}).uncheck();
  await drawn(page);
  const [first] = await rows(page, 'launches');
  assert.deepEqual([first.step, first.registers], ['ProfilerStep#0', undefined]);
  assert.equal(await page.locator('th.barred').count(), 1);

  const colleague = await visit(t, await address(page));
  await colleague.getByRole('alert').getByText('This link shows train.json, which is not open here.').waitFor();
  await give(colleague, tracePath);
  await drawn(colleague);
  assert.deepEqual((await rows(colleague, 'launches'))[0], first);
  await page.goBack();
  await page.getByText('1 group', {exact: true}).waitFor();
});

test('a header of an include chain opens, and Back returns to the chain', async (t) => {
  const page = await visit(t);
  await page.locator('[data-sample=build]').click();
  await settled(page);
  await tab(page, 'Headers', 'headers');
  await page.getByRole('button', {name: /json\.hpp/}).click();
  const chains = page.locator('[data-table=include-chains]');
  await chains.getByRole('link', {name: 'mesh.h'}).click();
  await page.locator('.subject h2', {hasText: 'mesh.h'}).waitFor();
  await page.goBack();
  await hasFocus(page, chains.getByRole('link', {name: 'mesh.h'}));
});

test('an NVTX phase opens its kernels, and those their launches', async (t) => {
  const path = corpus(t, 'nsight/nsys-sqlite-2025-nvtx/report.sqlite.gz');
  if (!path) return;
  const page = await opened(t, path);
  await page.locator('.legend').getByRole('link', {name: 'Loop'}).click();
  const kernels = await rows(page, 'phase-kernels');
  const phaseNs = Number(await page.locator('[data-fact=total_ns] dd').getAttribute('title'));
  assert.equal(kernels.reduce((sum, {total_ns}) => sum + Number(total_ns), 0), phaseNs);
  await page.locator('[data-table=phase-kernels] .open').first().click();
  await page.getByRole('link', {name: 'Slowest launch'}).waitFor();
  await page.goBack();
  await page.locator('[data-table=phase-kernels] tr.pointed').waitFor();
});

test('a place in the listing is in the link, Back undoes a jump, and a missing code object can be added', async (t) => {
  const folder = join(ROOT, 'tests/fixtures/thread-trace/gfx942-irregular');
  const endingIn = (ending) => readdirSync(folder).filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
  const page = await opened(t, endingIn('.att'));
  await page.getByText('Add the missing files…').waitFor();
  await give(page, endingIn('.out'), {input: 'added-files'});
  assert.deepEqual([await page.locator('.runs .run').count(), await page.locator('[data-notice=missing-code-object]').count()], [1, 0]);
  await tab(page, 'Instructions', 'isa');
  const listing = page.getByRole('grid', {name: 'Instructions in order'});
  const current = (text) => listing.getByRole('row', {selected: true}).filter({hasText: text}).waitFor();
  await listing.getByText('s_load_dwordx2').click();
  await listing.getByRole('button', {name: '↑ line 3'}).click();
  await current('global_load_dword');
  await page.reload();
  await current('global_load_dword');
  await page.goBack();
  await current('s_load_dwordx2');
});

test('the timeline has every rank, fills the window, folds, pins and reorders tracks, and its zoom is in the link', async (t) => {
  const ranks = Array.from({length: 12}, (_, rank) => write(`twelve/${rank}.json`, trainingTrace({rank, ranks: 12, steps: 1})));
  const page = await opened(t, dirname(ranks[0]), {input: 'folder'});
  await screen(page, 'timeline');
  await drawn(page);
  const box = await page.locator('.timeline').boundingBox();
  assert.ok(box.y + box.height > 860 && box.y + box.height <= 900);
  const track = (title) => page.locator('.track', {hasText: title}).first();
  const titles = () => page.locator('.track').evaluateAll((all) => all.sort((a, b) => a.offsetTop - b.offsetTop).map((it) => it.firstElementChild.textContent));
  await track('Stream 20').locator('.title').press('Shift+ArrowUp');
  await track('Rank 1 · GPU 1').locator('.title').click();
  await track('Rank 2 · GPU 2').dragTo(track('Rank 1 · GPU 1'));
  const arranged = ['Rank 0 · GPU 0', 'Stream 20', 'Stream 7', 'Rank 2 · GPU 2', 'Stream 7', 'Stream 20', 'Rank 1 · GPU 1', 'Rank 3 · GPU 3'];
  assert.deepEqual((await titles()).slice(0, 8), arranged);
  await track('Stream 7').hover();
  await track('Stream 7').getByRole('button', {name: 'Pin'}).click();
  await page.locator('.lanes').evaluate((lanes) => (lanes.scrollTop = lanes.scrollHeight));
  await track('Rank 11 · Host').waitFor();
  assert.equal((await titles())[0], 'Rank 0 · GPU 0 · Stream 7');

  await page.getByRole('button', {name: 'Zoom in'}).click();
  const view = await inView(page);
  await page.waitForFunction(() => location.hash.includes('zoom='));
  assert.equal(await parameter(page, 'zoom'), view.join('..'));
  await page.reload();
  await track('Rank 11 · Host').waitFor();
  assert.deepEqual([await inView(page), (await titles())[0]], [view, 'Rank 0 · GPU 0 · Stream 7']);
});

test('the flame graph finds boxes, adds them up, zooms to the widest and leads to its row', async (t) => {
  const page = await opened(t, tracePath);
  await screen(page, 'flame');
  await page.getByLabel('Search the flame graph').fill('GELUFUNCTOR');
  const gelus = JSON.parse(trace).traceEvents.filter(({name}) => name.includes('GeluFunctor'));
  await page.getByText(`2 found: ${(gelus.reduce((sum, {dur}) => sum + dur, 0) / 1000).toPrecision(3)} ms`).waitFor();
  assert.equal(await page.locator('[data-match=yes]').count(), 2);
  await page.keyboard.press('Enter');
  await follow(page, 'Details');
  await page.locator('.subject h2', {hasText: 'GeluFunctor'}).waitFor();
});

test('a chart follows its table’s filter, and a launch shows why its warps stall', async (t) => {
  const page = await visit(t);
  await page.locator('[data-sample=counters]').click();
  await settled(page);
  await tab(page, 'Launches', 'launches');
  assert.equal(await page.locator('.plot a').count(), 15);
  await page.getByLabel('Filter Launches').fill('sgemm memory > 80');
  await drawn(page);
  assert.equal(await page.locator('.plot a').count(), 6);
  await page.locator('.grid .open').first().click();
  const stalls = page.locator('[data-section="Stall reasons"]');
  assert.match(await stalls.locator('dt').first().innerText(), /^Long scoreboard/);
  const [first, second] = await stalls.locator('.gauge i').evaluateAll((bars) => bars.map(({offsetWidth}) => offsetWidth));
  assert.ok(Math.abs(second / first - 9 / 38) < 0.02);
});

test('every sample opens, and no tab of it overflows a phone', async (t) => {
  const page = await visit(t, undefined, {viewport: {width: 390, height: 844}});
  await page.locator('[data-sample]').first().waitFor();
  const samples = await page.locator('[data-sample]').evaluateAll((all) => all.map(({dataset}) => dataset.sample));
  assert.ok(samples.length >= 7);
  for (const sample of samples) {
    await page.locator(`[data-sample="${sample}"]`).click();
    assert.equal(await settled(page), 'ready', sample);
    for (const each of await page.getByRole('tab').all()) {
      await each.click();
      await drawn(page);
      const wide = await page.locator('html, .grid, .top').evaluateAll((all) => all.map((box) => box.scrollWidth > box.clientWidth + 1));
      assert.ok(!wide.includes(true), `${sample}: ${await each.innerText()}`);
    }
    await page.locator('.runs .run button').click();
  }
});

test('the manual is on the site, and each of its links leads to a page and a section that exist', async (t) => {
  const page = await visit(t);
  const [manual] = await Promise.all([page.context().waitForEvent('page'), follow(page, 'Manual')]);
  await manual.locator('h1').waitFor();
  const broken = [];
  const textOf = async (url) => fetch(url).then((response) => (response.ok ? response.text() : undefined));
  for (const name of readdirSync(join(ROOT, 'dist/manual')).filter((name) => name.endsWith('.html'))) {
    const own = `${site.origin}/manual/${name}`;
    for (const [, href] of (await textOf(own)).matchAll(/<(?:a|img) (?:href|src)="(?!https?:)([^"]+)"/g)) {
      const target = new URL(href, own);
      const text = await textOf(target);
      if (text === undefined || (target.hash && !text.includes(`id="${target.hash.slice(1)}"`))) broken.push(`${name}: ${href}`);
    }
  }
  assert.deepEqual(broken, []);
});

test('a slice of any producer shows every argument that its file has', async (t) => {
  const span = (ts, args) => ({args, name: 'load', ph: 'X', pid: 1, tid: 1, ts, dur: 40});
  const page = await opened(t, write('spans.json', JSON.stringify([span(10, {path: 'a.bin'}), span(100.5, {path: '<b>.bin', shape: {rows: 7}})], null, 1)));
  await screen(page, 'timeline');
  await drawn(page);
  await follow(page, 'Previous');
  await page.locator('.arguments').getByText('<b>.bin').waitFor();
  assert.match(await page.locator('.arguments').innerText(), /shape\s*\{\s*"rows": 7\s*\}/);
});
