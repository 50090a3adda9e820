// The timeline, the filter, the flame graph and the heat map.

import assert from 'node:assert/strict';
import {dirname} from 'node:path';
import {test} from 'node:test';
import {trainingTrace} from '../../www/js/samples.js';
import {give, opened, parameter, rows, saved, screen, settled, tab, totals, write} from './harness.mjs';

const trace = trainingTrace();
const tracePath = write('train.json', trace);
const ranks = [0, 1, 2].map((rank) => trainingTrace({rank, ranks: 3, loadingUs: rank === 1 ? 9000 : 2000}));
const ranksPath = dirname(ranks.map((text, rank) => write(`job/rank-${rank}.json`, text))[0]);

/** The events of a category, in nanoseconds since the trace's first event, worked out apart from the product. */
function events(text, category) {
  const all = JSON.parse(text).traceEvents;
  const first = Math.min(...all.map(({ts}) => Math.round(ts * 1000)));
  const timed = all.map(({cat, name, ts, dur}) => ({cat, name, start: Math.round(ts * 1000) - first, length: Math.round(dur * 1000)}));
  return timed.filter(({cat}) => cat === category);
}

const sumOf = (kernels) => ({launches: kernels.length, kernel_ns: kernels.reduce((sum, {length}) => sum + length, 0)});
const drawn = (page) => page.locator('[role=tabpanel][aria-busy=false] [data-timeline][aria-busy=false]');
const inView = async (page) => (await drawn(page).getAttribute('data-view')).split('..').map(Number);

async function shownTotals(page) {
  const panel = page.locator('[role=tabpanel][aria-busy=false]');
  await panel.waitFor();
  const {launches, kernel_ns} = await totals(panel);
  return {launches, kernel_ns};
}

async function timeline(t, path = tracePath) {
  const page = await opened(t, path);
  await page.getByRole('tab', {name: 'Timeline'}).click();
  await drawn(page).waitFor();
  return page;
}

async function drag(page, from, to, y) {
  const box = await drawn(page).locator('canvas').boundingBox();
  await page.mouse.move(box.x + from, box.y + y);
  await page.mouse.down();
  await page.mouse.move(box.x + to, box.y + y, {steps: 3});
  await page.mouse.up();
}

test('keys, the wheel, a drag and the overview strip zoom and pan, with the first engine alone', async (t) => {
  const page = await timeline(t);
  const [, whole] = await inView(page);
  const span = async () => inView(page).then(([from, to]) => to - from);
  await drawn(page).locator('canvas').hover({position: {x: 700, y: 90}});
  await page.keyboard.press('w');
  assert.ok(Math.abs((await span()) - whole / 2) <= 1);
  const [before] = await inView(page);
  await page.keyboard.press('d');
  assert.ok(Math.abs((await inView(page))[0] - before - whole / 10) <= 2);
  await page.keyboard.down('Shift');
  await drag(page, 600, 900, 90);
  await page.keyboard.up('Shift');
  assert.ok((await inView(page))[0] < before);
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -60);
  await page.keyboard.up('Control');
  await page.waitForFunction((most) => document.querySelector('.timeline').dataset.view.split('..').reduce((a, b) => b - a) < most, whole / 3);
  await drag(page, 1200, 1300, 15);
  const late = await inView(page);
  assert.ok(late[0] > whole * 0.8 && late[1] - late[0] < whole / 10);
  await tab(page, 'Kernels', 'kernels');
  await page.goBack();
  assert.deepEqual(await inView(page), late);
  await page.getByRole('button', {name: 'Show all'}).click();
  assert.deepEqual(await inView(page), [0, whole]);
  assert.equal(await parameter(page, 'set.range'), null);
  assert.deepEqual(page.requested.filter((url) => url.includes('engine-full')), []);
});

test('the search steps through what it finds, and a kernel leads to its launch call', async (t) => {
  const page = await timeline(t);
  const gelus = events(trace, 'kernel').filter(({name}) => name.includes('GeluFunctor'));
  const search = page.getByLabel('Search the timeline');
  await search.fill('gelufunctor');
  for (const [key, place] of [['Enter', 1], ['Enter', 2], ['Shift+Enter', 1], ['Shift+Enter', gelus.length]]) {
    await search.press(key);
    await page.locator('[data-found]').getByText(`${place} of ${gelus.length}`, {exact: true}).waitFor();
    const [[from, to], {start, length}] = [await inView(page), gelus[place - 1]];
    assert.ok(from <= start && start + length <= to && to - from < length * 100);
  }
  assert.equal(await parameter(page, 'filter'), 'gelufunctor');
  await page.locator('.picked').getByText(/after its launch call · aten::gelu/).waitFor();
  await page.getByRole('button', {name: 'Zoom to selection'}).click();
  const [from, to] = await inView(page);
  const call = events(trace, 'cpu_op').findLast(({name}) => name === 'aten::gelu');
  assert.ok(from < call.start + 3000 && to > gelus.at(-1).start);
  await page.getByRole('group', {name: 'Timeline'}).press('l');
  await page.locator('.picked code').getByText('cudaLaunchKernel').waitFor();
  await search.fill('no such name');
  await search.press('Enter');
  await page.getByText('Nothing found').waitFor();
});

test('a dragged range filters every table, shows in the address, and is cleared with a click', async (t) => {
  const page = await timeline(t);
  await page.getByRole('button', {name: 'Zoom in'}).click();
  const view = await inView(page);
  await drag(page, 400, 800, 90);
  const [from, to] = (await parameter(page, 'set.range')).split('..').map(Number);
  const inside = events(trace, 'kernel').filter(({start, length}) => start < to && start + length > from);
  assert.ok(inside.length > 0 && inside.length < events(trace, 'kernel').length / 2);
  assert.deepEqual(await shownTotals(page), sumOf(inside));
  assert.deepEqual(await inView(page), view);
  for (const [title, table] of [['Kernels', 'kernels'], ['Operators', 'operators']]) {
    await tab(page, title, table);
    assert.equal((await rows(page, table)).reduce((sum, row) => sum + Number(row.total_ns), 0), sumOf(inside).kernel_ns);
  }
  await page.getByRole('tab', {name: 'Overview'}).click();
  assert.deepEqual(await shownTotals(page), sumOf(inside));
  await page.getByRole('button', {name: 'Clear filter'}).click();
  assert.deepEqual(await shownTotals(page), sumOf(events(trace, 'kernel')));
  await page.goBack();
  await page.locator('.filters.active').waitFor();
  assert.deepEqual(await shownTotals(page), sumOf(inside));
});

test('a row of a table highlights its slices, and a click on one of them selects it', async (t) => {
  const page = await timeline(t);
  const canvas = drawn(page).locator('canvas');
  const before = await canvas.screenshot();
  await page.locator('[data-table=kernels]').press('ArrowDown');
  const [{name, calls}] = await rows(page, 'kernels');
  assert.equal(await page.getByLabel('Search the timeline').inputValue(), `"${name}"`);
  assert.notDeepEqual(await canvas.screenshot(), before);
  await page.getByRole('button', {name: 'Next'}).click();
  await page.getByText(`1 of ${calls}`).waitFor();
  await page.getByRole('group', {name: 'Timeline'}).press('r');
  assert.equal((await shownTotals(page)).launches, 1);
  await page.getByRole('group', {name: 'Timeline'}).press('f');
  await page.getByRole('group', {name: 'Timeline'}).press('Escape');
  await canvas.click({position: {x: 1200, y: 90}});
  await page.getByRole('link', {name: 'All its launches'}).click();
  await page.getByRole('link', {name: 'Show on the timeline'}).click();
  await drawn(page).waitFor();
  assert.equal(await parameter(page, 'filter'), `"${name}"`);
});

test('rank, step and device filter likewise, and a summary that is saved under them says so', async (t) => {
  const page = await opened(t, ranksPath, {input: 'folder'});
  await page.getByLabel('Device', {exact: true}).selectOption('2');
  assert.deepEqual(await shownTotals(page), sumOf(events(ranks[2], 'kernel')));
  await page.getByLabel('Device', {exact: true}).selectOption('All');
  await page.getByLabel('Rank', {exact: true}).selectOption('1');
  assert.deepEqual(await shownTotals(page), sumOf(events(ranks[1], 'kernel')));
  await page.getByLabel('Step', {exact: true}).selectOption('ProfilerStep#2');
  const step = events(ranks[1], 'user_annotation').find(({name}) => name === 'ProfilerStep#2');
  const inStep = events(ranks[1], 'kernel').filter(({start}) => start >= step.start && start < step.start + step.length);
  assert.deepEqual(await shownTotals(page), sumOf(inStep));

  const summary = await saved(page, 'Save summary');
  assert.match(summary, /job\.only-ProfilerStep-2-rank-1\.summary\.json$/);
  await give(page, summary);
  assert.deepEqual(await shownTotals(page), sumOf(inStep));
  assert.match(await page.locator('.heading').innerText(), /only ProfilerStep#2, rank 1/);
  await page.evaluate(() => (location.hash = 'run=2&table=kernels&set.range=0..5000000'));
  await page.getByRole('note').getByText('The filter cannot apply here').waitFor();
  assert.equal(await page.locator('[data-table]').count(), 0);
});

test('the flame graph zooms by pointer and by keys', async (t) => {
  const page = await opened(t, tracePath);
  await screen(page, 'flame');
  const graph = page.locator('[role=tabpanel][aria-busy=false] [data-flame]');
  const share = async (label) => (await graph.getByText(label, {exact: true}).first().boundingBox()).width / (await graph.getByText('All', {exact: true}).boundingBox()).width;
  assert.ok((await share('forward')) < 0.6);
  await graph.getByText('forward', {exact: true}).click();
  assert.ok((await share('forward')) > 0.99);
  assert.equal(await graph.getByText('backward').count(), 0);
  await page.keyboard.press('ArrowDown');
  await page.locator('.picked code').getByText('aten::mm').waitFor();
  await page.keyboard.press('Escape');
  await graph.getByText('backward').waitFor();
  await page.getByRole('link', {name: 'Host spans'}).click();
  const loading = events(trace, 'user_annotation').filter(({name}) => name.includes('DataLoader'));
  const steps = events(trace, 'user_annotation').filter(({name}) => name.includes('ProfilerStep'));
  assert.ok(Math.abs((await share(loading[0].name)) - sumOf(loading).kernel_ns / sumOf(steps).kernel_ns) < 0.01);
});

test('a file that is chosen, or dropped on the right, becomes the baseline and colours the flame graph', async (t) => {
  const page = await opened(t, tracePath);
  const baselineTime = async () => Number(await page.locator('[aria-busy=false] [data-total=kernel_ns][data-baseline]').getAttribute('data-baseline'));
  const [faster, slower] = [0.5, 2].map((slowdown) => trainingTrace({slowdown}));
  await give(page, write('faster.json', faster), {input: 'baseline-files'});
  assert.equal(await baselineTime(), sumOf(events(faster, 'kernel')).kernel_ns);
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'slower.json'));
    dispatchEvent(new DragEvent('drop', {dataTransfer, clientX: innerWidth - 50}));
  }, slower);
  assert.equal(await settled(page), 'ready');
  assert.equal(await page.locator('h1').innerText(), 'train.json');
  assert.equal(await baselineTime(), sumOf(events(slower, 'kernel')).kernel_ns);
  await screen(page, 'flame');
  const classOf = (label) => page.locator('[data-flame]').getByText(label).first().getAttribute('class');
  assert.deepEqual([await classOf('aten::mm'), await classOf('aten::_flash_attention')], ['fell-3', 'same']);
});

test('a cell of the heat map opens the timeline of its rank and step', async (t) => {
  const page = await opened(t, ranksPath, {input: 'folder'});
  await page.getByRole('img', {name: 'Heat map'}).waitFor();
  await tab(page, 'Ranks', 'ranks');
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowRight']) await page.getByRole('img', {name: 'Heat map'}).press(key);
  const step = events(ranks[1], 'user_annotation').find(({name}) => name === 'ProfilerStep#1');
  await page.getByText(new RegExp(`^Rank 1, ProfilerStep#1 .* ${(step.length / 1e6).toPrecision(3)} ms`)).waitFor();
  await page.keyboard.press('Enter');
  const [from, to] = await inView(page);
  assert.ok(from < step.start && to > step.start + step.length && to - from < step.length * 1.3);
  assert.deepEqual([await parameter(page, 'set.rank'), await parameter(page, 'set.step')], ['1', 'ProfilerStep#1']);
});
