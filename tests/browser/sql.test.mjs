// The SQL screen.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {trainingTrace} from '../../www/js/samples.js';
import {address, give, opened, rows, settled, site, totals, tracedrop, visit, write} from './harness.mjs';

const ranks = [0, 1].map((rank) => write(`job/rank-${rank}.json`, trainingTrace({rank, ranks: 2})));
const ENDLESS = 'with recursive up(n) as (select 1 union all select n + 1 from up) select count(*) from up';

const editor = (page) => page.getByRole('textbox', {name: 'Query'});
const press = (page, name) => page.getByRole('button', {name, exact: true}).click();
const reaches = (page, state) => page.locator(`.sql[data-query=${state}]`).waitFor();
const asText = (json) => JSON.parse(json).map((row) => Object.fromEntries(Object.entries(row).map(([id, value]) => [id, String(value ?? '')])));

async function onSqlScreen(t, paths = ranks) {
  const page = await opened(t, paths);
  await page.getByRole('tab', {name: 'SQL', exact: true}).click();
  await editor(page).waitFor();
  return page;
}

async function run(page, query, state = 'ready') {
  await editor(page).fill(query);
  await editor(page).press('Control+Enter');
  await reaches(page, state);
}

test('a query over the parts of several workers gives what the command line does, and saves it', async (t) => {
  const page = await onSqlScreen(t);
  const query = 'select rank, step, count(*) as calls, sum(duration_ns) as total_ns from launches group by rank, step limit 6';
  await run(page, query);
  assert.deepEqual(await rows(page, 'sql'), asText(tracedrop('sql', query, ...ranks, '--json')));
  assert.match(await page.locator('[data-table=sql] tbody tr').first().innerText(), /\d ms/);

  await page.locator('summary', {hasText: 'Save'}).click();
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'CSV')]);
  assert.equal(readFileSync(await download.path(), 'utf8'), tracedrop('sql', query, ...ranks, '--csv'));

  await page.getByRole('combobox', {name: 'Rank'}).selectOption('1');
  await page.locator('[data-table=sql] tbody td').first().and(page.getByTitle('1', {exact: true})).waitFor();
  assert.deepEqual(await rows(page, 'sql'), asText(tracedrop('sql', query, ...ranks, '--rank', '1', '--json')));
});

test('the schema puts names into the editor, and every example runs', async (t) => {
  const page = await onSqlScreen(t);
  const schema = page.getByRole('group', {name: 'Tables'});
  await editor(page).fill('select ');
  await schema.locator('summary', {hasText: /^events$/}).click();
  await schema.getByRole('button', {name: 'thread', exact: true}).click();
  assert.equal(await editor(page).inputValue(), 'select thread');

  const examples = await page.getByRole('group', {name: 'Examples'}).getByRole('button').all();
  assert.ok(examples.length >= 5);
  for (const example of examples) {
    await example.click();
    await reaches(page, 'ready');
  }
  const last = await editor(page).inputValue();
  await page.goBack();
  await reaches(page, 'ready');
  assert.notEqual(await editor(page).inputValue(), last);
});

test('a table opens as SQL with its filter and its order', async (t) => {
  const page = await opened(t, ranks);
  await page.evaluate(() => (location.hash += '&table=kernels&sort=-calls&filter=mean+>+50us'));
  await page.locator('[data-table=kernels] th[data-column=calls][aria-sort=descending]').waitFor();
  const before = await rows(page, 'kernels');
  await press(page, 'Open as SQL');
  await reaches(page, 'ready');
  assert.match(await editor(page).inputValue(), /from kernels\nwhere mean_ns > 50000\norder by calls desc/);
  assert.ok(before.length > 0);
  assert.deepEqual(await rows(page, 'sql'), before);
});

test('a query from a link waits for a click', async (t) => {
  const page = await onSqlScreen(t);
  const query = "select '<img src=x>' as text, count(*) as n from kernels";
  await run(page, query);
  const link = await visit(t, await address(page));
  await settled(link);
  await give(link, ranks);
  await reaches(link, 'waiting');
  assert.equal(await editor(link).inputValue(), query);
  assert.equal(await link.locator('[data-table=sql]').count(), 0);
  await press(link, 'Run');
  assert.deepEqual(await rows(link, 'sql'), await rows(page, 'sql'));
  assert.ok(!link.requested.includes(`${site.origin}/x`));
});

test('a mistake or a runaway query costs no run', async (t) => {
  const page = await onSqlScreen(t);
  await run(page, 'select name,\n  nope from kernels', 'error');
  assert.match(await page.getByRole('alert').innerText(), /^no such column: nope, at line 2, column 3/);
  await run(page, "attach 'other.db' as other", 'error');
  assert.match(await page.getByRole('alert').innerText(), /can only read/);

  await run(page, ENDLESS, 'running');
  await page.waitForTimeout(500);
  await press(page, 'Cancel');
  await reaches(page, 'cancelled');
  await run(page, 'select count(*) as launches from launches');
  const [{launches}] = await rows(page, 'sql');

  // Leaving the screen stops it too, and the other screens answer meanwhile.
  await run(page, ENDLESS, 'running');
  await page.getByRole('tab', {name: 'Overview'}).click();
  await page.locator('[data-total=launches]').waitFor();
  assert.equal((await totals(page)).launches, Number(launches));
});

test('the tables of a baseline are in their own schema', async (t) => {
  const [before, after] = [1, 1.5].map((slowdown) => write(`${slowdown}.json`, trainingTrace({slowdown})));
  const page = await opened(t, [before]);
  await give(page, [after]);
  await page.evaluate(() => (location.hash = 'run=2&baseline=1&table=kernels'));
  await press(page, 'Open as SQL');
  await reaches(page, 'ready');
  const expected = asText(tracedrop('sql', await editor(page).inputValue(), after, '--baseline', before, '--json'));
  assert.deepEqual((await rows(page, 'sql'))[0], expected[0]);
  assert.ok(Number(expected[0].change_ns) > 0);
});
