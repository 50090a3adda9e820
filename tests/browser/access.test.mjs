// Each kind of screen under axe-core in both themes, and the main flows without a pointer.

import assert from 'node:assert/strict';
import {readdirSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {test} from 'node:test';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, give, menu, ROOT, rows, saved, scratch, screen, settled, site, visit, write} from './harness.mjs';

const AXE = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');
const tracePath = write('train.json', trainingTrace());
const slowerPath = write('slower.json', trainingTrace({slowdown: 1.5}));
const ranksPath = dirname([0, 1].map((rank) => write(`job/rank-${rank}.json`, trainingTrace({rank, ranks: 2})))[0]);
const countersPath = write('raw.csv', `ID,Kernel Name,gpu__time_duration.sum,sm__throughput.avg.pct_of_peak_sustained_elapsed,\
gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed\n,,ns,%,%\n0,scan,3000,90,30\n1,gemm,1500,10,90\n`);
const wavesFolder = join(ROOT, 'tests/fixtures/thread-trace/gfx942-irregular');
const wavePaths = readdirSync(wavesFolder).map((name) => join(wavesFolder, name));

async function seriousFaults(page) {
  await page.locator('[aria-busy=true]').first().waitFor({state: 'detached'});
  await page.evaluate(`void (globalThis.axe ?? (() => {${AXE}\n})())`);
  const {violations} = await page.evaluate(() => globalThis.axe.run({preload: false, resultTypes: ['violations']}));
  const serious = violations.filter(({impact}) => ['serious', 'critical'].includes(impact));
  return serious.map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].any[0]?.message ?? ''}`);
}

const tab = (page, id, shows) => async () => {
  await screen(page, id);
  await page.locator(shows).first().waitFor();
};

const launch = (page, id) => async () => {
  await tab(page, 'launches', '.grid.main tbody tr')();
  await page.locator('.grid.main tbody tr').nth(id).locator('td').first().dblclick();
  await page.locator(`[data-fact=id] dd[title="${id}"]`).waitFor();
};

/** Each step leads on from the one before. */
const screens = (page) => ({
  'overview of ranks': () => give(page, ranksPath, {input: 'folder'}),
  ranks: tab(page, 'ranks', '.grid.main[data-table=ranks]'),
  timeline: tab(page, 'timeline', '[data-timeline]'),
  'selected slice': async () => {
    await page.getByLabel('Search the timeline').fill('gemm');
    await page.keyboard.press('Enter');
    await page.locator('.arguments').waitFor();
  },
  'save menu': () => menu(page, 'Save'),
  'flame graph': tab(page, 'flame', '[data-flame]'),
  refusal: () => give(page, write('empty.json', ''), {expect: 'error'}),
  comparison: async () => {
    await give(page, tracePath);
    await give(page, slowerPath, {input: 'baseline-files'});
    await page.locator('[data-baseline]').first().waitFor();
  },
  'compared kernels': tab(page, 'kernels', '.grid.main[data-table=kernels]'),
  'compared flame graph': tab(page, 'flame', '[data-flame]'),
  'columns menu': () => tab(page, 'kernels', '.grid.main')().then(() => menu(page, 'Columns')),
  'merge menu': () => menu(page, 'Merge…'),
  launches: () => give(page, countersPath).then(tab(page, 'launches', '.scatter')),
  'launch beside a baseline': async () => {
    await launch(page, 0)();
    await page.getByRole('button', {name: 'Pin as baseline'}).click();
    await launch(page, 1)();
  },
  instructions: () => give(page, wavePaths).then(tab(page, 'isa', '[data-address]')),
  waves: tab(page, 'waves', '[data-timeline]'),
  build: () => give(page, join(ROOT, 'tests/fixtures/cpp-build/hip'), {input: 'folder'}),
  'missing run': () => page.evaluate(() => (location.hash = 'run=gone.json.00000000')).then(() => page.locator('[data-missing]').waitFor()),
});

for (const colorScheme of ['light', 'dark']) {
  test(`axe finds nothing serious on any kind of screen in the ${colorScheme} theme`, async (t) => {
    const [page, faults] = [await visit(t, `${site.origin}/`, {colorScheme}), []];
    for (const [screen, show] of Object.entries(screens(page))) {
      await show();
      faults.push(...(await seriousFaults(page)).map((fault) => `${screen}: ${fault}`));
    }
    assert.deepEqual(faults, []);
  });

  test(`axe finds nothing serious in the widget and the report in the ${colorScheme} theme`, async (t) => {
    const [scripts, host] = [await serve(DIST, {headers: {'access-control-allow-origin': '*'}}), await serve(scratch)];
    t.after(() => [scripts, host].forEach((server) => server.close()));
    const page = await visit(t, `${site.origin}/`, {colorScheme, origins: [site.origin, scripts.origin, host.origin]});
    await give(page, tracePath);
    write('report.html', readFileSync(await saved(page, 'Save report')));
    write('dashboard.html', `<!doctype html><html lang="en"><title>Dashboard</title><meta name="color-scheme" content="light dark">
      <script type="module" src="${scripts.origin}/widget.js"></script>
      <tracedrop-summary src="train.json"></tracedrop-summary><tracedrop-summary src="slower.json" baseline="train.json"></tracedrop-summary>`);
    await page.goto(`${host.origin}/dashboard.html`);
    await page.locator('tracedrop-summary[data-state=ready]').nth(1).waitFor();
    const widget = await seriousFaults(page);
    await page.goto(`${host.origin}/report.html`);
    assert.deepEqual({widget, report: await seriousFaults(page)}, {widget: [], report: []});
  });
}

/** Presses Tab until the element has the focus, and then the keys. */
async function reach(page, element, ...keys) {
  await element.waitFor({state: 'attached'});
  for (let presses = 0; !(await element.evaluate((one) => one.matches(':focus-visible'))); presses++) {
    assert.ok(presses < 150, `Tab does not reach ${element}`);
    await page.keyboard.press('Tab');
  }
  for (const key of keys) await page.keyboard.press(key);
}

test('keys alone open files, change tabs, sort, open a row, zoom, compare, save and close', async (t) => {
  const page = await visit(t);
  const button = (name) => page.getByRole('button', {name, exact: true});
  for (const path of [slowerPath, tracePath]) {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), reach(page, page.locator('input#files'), 'Space')]);
    await chooser.setFiles(path);
    assert.equal(await settled(page), 'ready');
  }

  await reach(page, page.getByRole('tab', {name: 'Host'}), 'ArrowRight');
  const timeline = page.locator('[role=tabpanel][aria-busy=false] [data-timeline][aria-busy=false]');
  const whole = await timeline.getAttribute('data-view');
  await reach(page, page.getByRole('group', {name: 'Timeline'}), 'w');
  assert.notEqual(await timeline.getAttribute('data-view'), whole);

  await reach(page, page.getByRole('tab', {name: 'Kernels'}), 'Enter');
  await page.locator('.grid.main[data-table=kernels]').waitFor();
  await reach(page, button('Calls'), 'Enter');
  await page.locator('th[data-column=calls][aria-sort=descending]').waitFor();
  const [{name}] = await rows(page, 'kernels');
  await reach(page, page.locator('.grid.main'), 'Home', 'Enter');
  assert.equal(await page.locator('.subject :is(h2, pre)').last().innerText(), name);

  await reach(page, page.locator('summary', {hasText: 'Save'}), 'Enter');
  const [download] = await Promise.all([page.waitForEvent('download'), reach(page, button('Save summary'), 'Enter')]);
  assert.equal(download.suggestedFilename(), 'train.summary.json');
  await reach(page, page.getByRole('tab', {name: 'Overview'}), 'Enter');
  await reach(page, page.getByRole('combobox', {name: 'Baseline'}), 'ArrowDown');
  await page.locator('[data-total=kernel_ns][data-baseline]').waitFor();
  for (const name of ['slower.json', 'train.json']) await reach(page, button(`Close ${name}`), 'Enter');
  await page.locator('html[data-state=empty]').waitFor();
});
