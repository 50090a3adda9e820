// Thread traces in the page: from raw files to an instruction.

import assert from 'node:assert/strict';
import {readFileSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {address, corpus, opened, ROOT, rows, screens, tab, totals, write} from './harness.mjs';

const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));
const looper = filesIn(join(ROOT, 'tests/fixtures/thread-trace/gfx942-irregular'));

const listing = (page) => page.getByRole('grid', {name: 'Instructions in order'});
const current = (page) => listing(page).getByRole('row', {selected: true});
const cost = async (row, name) => Number(await row.locator(`[data-cost=${name}]`).getAttribute('data-value'));

async function assertCurrent(page, text) {
  await current(page).filter({hasText: text}).waitFor({timeout: 10_000});
}

test('raw files of an MI350 lead to the hottest instruction, its load and its source line', async (t) => {
  const folder = corpus(t, 'thread-trace/mi350-fp4-gemm');
  if (!folder) return;
  const {lines} = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8')).dispatches[0];
  const [, address, text, hits, latency] = lines.toSorted((a, b) => b[4] - a[4])[0];
  const source = write('gemm_afp4wfp4.py', Array.from({length: 300}, (_, at) => `<statement ${at + 1}>`).join('\n'));
  const page = await opened(t, [...filesIn(join(folder, 'input/host')), source]);
  const {waves, unstitched, launches} = await totals(page);
  assert.deepEqual({waves, unstitched, launches}, {waves: 12, unstitched: 0, launches: 1});
  assert.equal((await rows(page, 'isa'))[0].text, text);

  await page.locator('[data-finding=longest-wait] a').click();
  await assertCurrent(page, text);
  assert.equal(Number(await current(page).getAttribute('data-address')), address);
  assert.deepEqual([await cost(current(page), 'hits'), await cost(current(page), 'latency')], [hits, latency]);
  await page.getByRole('grid', {name: 'Source'}).getByRole('row', {selected: true}).filter({hasText: '<statement 97>'}).waitFor();

  await page.getByRole('list', {name: 'Waits for'}).getByRole('button').first().click();
  await assertCurrent(page, 'buffer_load_dwordx4');
  await page.locator('.hotspots button[title^="Lines 493"]').click();
  await assertCurrent(page, text);
});

test('the listing follows branches and keys, and shows one wave', async (t) => {
  const page = await opened(t, looper);
  await tab(page, 'Instructions', 'isa');
  await page.getByText('99 records, 7 unstitched').waitFor();
  await listing(page).getByRole('button', {name: '↑ line 3'}).click();
  await assertCurrent(page, 'global_load_dword');
  await listing(page).press('Home');
  await assertCurrent(page, 's_load_dwordx2');
  assert.equal(await cost(current(page), 'hits'), 7);

  await page.getByRole('combobox', {name: 'Waves'}).selectOption({index: 1});
  await page.locator('[data-fact=simd]').waitFor();
  await listing(page).press('Home');
  await assertCurrent(page, 's_load_dwordx2');
  assert.equal(await cost(current(page), 'hits'), 1);
});

test('a click on the timeline finds the instruction under the pointer, zoomed in too', async (t) => {
  const page = await opened(t, looper);
  await tab(page, 'Waves', 'waves');
  const timeline = page.locator('[data-timeline=wave-lanes][aria-busy=false]');
  const position = {x: 190, y: 57};
  await timeline.locator('canvas').hover({position});
  const before = await timeline.locator('canvas').screenshot();
  await timeline.getByRole('group', {name: 'Timeline'}).press('+');
  assert.notDeepEqual(await timeline.locator('canvas').screenshot(), before);
  const text = await page.getByRole('tooltip').locator('code').innerText();
  assert.match(text, /^[sv]_|^global_/);
  await timeline.locator('canvas').click({position});
  await assertCurrent(page, text);
  assert.match(await address(page), /table=isa&row=/);
});

test('counters and occupancy are plotted where a trace has them', async (t) => {
  const folder = corpus(t, 'thread-trace/mi350-gemm-32-engines/input');
  if (!folder) return;
  const page = await opened(t, folder, {input: 'folder'});
  await tab(page, 'Engines', 'engines');
  for (const [name, label] of [['occupancy-lanes', 'Resident waves'], ['counter-lanes', 'SQ_BUSY_CU_CYCLES']]) {
    await page.locator(`[data-timeline=${name}][aria-busy=false] canvas`).hover({position: {x: 600, y: 70}});
    await page.getByRole('tooltip').filter({hasText: label}).waitFor();
  }
});

test('a trace without its code object shows its waves, and says which file to add', async (t) => {
  const page = await opened(t, looper.filter((path) => path.endsWith('.att')));
  assert.match(await page.locator('[data-notice=missing-code-object]').textContent(), /code_object_id_1\.out/);
  assert.ok(!(await screens(page)).includes('isa'));
  await tab(page, 'Waves', 'waves');
  assert.equal((await rows(page, 'waves')).length, 7);
});
