// Several runs: their identity and names, what a reload brings back, and what is saved of them.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {
  address, DIST, drawn, give, menu, opened, ROOT, rows, saved, scratch, screen, settled, site, tab, totals, tracedrop, visit, write,
} from './harness.mjs';

const beforePath = write('before.json', trainingTrace());
const afterPath = write('after.json', trainingTrace({slowdown: 1.5}));
const kernelNs = (path) => JSON.parse(tracedrop('summary', path, '--json')).runs[0].totals.kernel_ns;
const names = (page) => page.getByRole('navigation', {name: 'Open runs'}).getByRole('link').allTextContents();
const click = (page, name) => page.getByRole('button', {name, exact: true}).click();
const heading = (page, name) => page.getByRole('heading', {name, exact: true, level: 1}).waitFor();

/** The paths of the files that the browser has kept. */
const keptFiles = (page) =>
  page.evaluate(async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    await new Promise((resolve) => setTimeout(resolve, 100));
    const database = await result(indexedDB.open('tracedrop'));
    return (await result(database.transaction('files').objectStore('files').getAll())).flat().map(({path}) => path).sort();
  });

test('Back to a closed run, and a link to another file of the same name, show no other run', async (t) => {
  const page = await opened(t, beforePath);
  await tab(page, 'Kernels', 'kernels');
  const link = await address(page);
  await give(page, afterPath);
  await click(page, 'Close before.json');
  await page.goBack();
  await page.getByRole('alert').getByText('This link shows before.json').waitFor();
  assert.equal(await page.locator('[data-table]').count(), 0);

  const colleague = await opened(t, write('other/before.json', trainingTrace({slowdown: 1.01})));
  await colleague.goto(link);
  await colleague.locator('[data-missing]').waitFor();
  await give(colleague, beforePath);
  await colleague.locator('.grid.main[data-table=kernels]').waitFor();
  assert.equal(new Set(await names(colleague)).size, 2);
});

test('positions in a link count in the order of its addresses', async (t) => {
  const [own, files] = [await serve(DIST), await serve(scratch, {headers: {'access-control-allow-origin': '*'}})];
  t.after(() => [own, files].forEach((server) => server.close()));
  const [before, after] = ['before', 'after'].map((name) => `${files.origin}/${name}.json`);
  for (const link of [`?url=${before}&url=${after}#run=2&baseline=1`, `?url=${after}&baseline=${before}`]) {
    const page = await visit(t, `${own.origin}/${link}`, {origins: [own.origin, files.origin]});
    for (const load of [() => {}, () => page.reload()]) {
      await load();
      const total = page.locator('html[data-state=ready] [data-total=kernel_ns]');
      const shown = await Promise.all(['data-baseline', 'data-value'].map((name) => total.getAttribute(name)));
      assert.deepEqual(shown.map(Number), [kernelNs(beforePath), kernelNs(afterPath)]);
      assert.equal((await names(page)).length, 2);
    }
  }
});

test('a reload brings back the runs, their names and the view, and Close forgets the files', async (t) => {
  const page = await opened(t, [beforePath, afterPath]);
  await (await menu(page, 'Run')).getByLabel('Name of the run').fill('fused');
  await page.keyboard.press('Enter');
  await heading(page, 'fused');
  await page.getByLabel('Baseline', {exact: true}).selectOption('before.json');
  await tab(page, 'Operators', 'operators');
  await page.getByRole('searchbox').fill('change > 1ms');
  await drawn(page);
  const shown = await rows(page, 'operators');
  await page.reload();
  assert.equal(await settled(page), 'ready');
  await drawn(page);
  assert.deepEqual([await names(page), await rows(page, 'operators')], [['fused', 'before.json'], shown]);
  assert.deepEqual(await keptFiles(page), ['after.json', 'before.json']);
  await click(page, 'Close before.json');
  assert.deepEqual(await keptFiles(page), ['after.json']);

  const other = await page.context().newPage();
  await other.goto(`${site.origin}/`);
  await other.locator('[data-kept]').getByRole('link', {name: 'fused'}).click();
  await heading(other, 'fused');
  await other.close();
  await click(page, 'Close fused');
  assert.deepEqual(await keptFiles(page), []);
  await page.reload();
  await page.getByText('How to record').waitFor();
  assert.deepEqual(await names(page), []);
});

test('where the browser cannot keep a file, a reload asks for it and then shows the view', async (t) => {
  const page = await visit(t);
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('The disk is full.', 'QuotaExceededError');
    };
  });
  await give(page, beforePath);
  await tab(page, 'Steps', 'steps');
  await page.reload();
  await page.getByRole('alert').getByText('did not keep the files of before.json').waitFor();
  await give(page, beforePath);
  assert.deepEqual([(await rows(page, 'steps')).length, await names(page)], [6, ['before.json']]);
});

test('Merge adds up only the chosen runs, which a reload keeps, and the current run stays in view', async (t) => {
  const paths = Array.from({length: 14}, (_, at) => write(`many/experiment-number-${10 + at}.json`, trainingTrace({steps: 1, slowdown: 1 + at})));
  const page = await opened(t, paths);
  const merging = await menu(page, 'Merge…');
  for (const at of [1, 3]) await merging.getByLabel(basename(paths[at])).check();
  await merging.getByRole('button', {name: 'Merge', exact: true}).click();
  await heading(page, 'experiment-number-11.json and 1 more');
  for (const load of [() => {}, () => page.reload()]) {
    await load();
    await page.locator(`html[data-state=ready] [data-total=kernel_ns][data-value="${kernelNs(paths[1]) + kernelNs(paths[3])}"]`).waitFor();
    assert.equal((await names(page)).length, 13);
    await page.waitForFunction(() => {
      const [list, current] = ['.runs', '.run.current'].map((selector) => document.querySelector(selector).getBoundingClientRect());
      return current.left >= list.left - 1 && current.right <= list.right + 1;
    });
  }
});

test('Compare with… takes a folder, and two folders of one name are told apart', async (t) => {
  const folder = (name, slowdown) => dirname([0, 1].map((rank) => write(`${name}/input/${rank}.json`, trainingTrace({rank, ranks: 2, slowdown})))[0]);
  const page = await opened(t, folder('new', 2), {input: 'folder'});
  await give(page, folder('old', 1), {input: 'baseline-folder'});
  assert.deepEqual(await names(page), ['input', 'input (2)']);
  assert.equal(Number(await page.locator('[data-total=kernel_ns]').getAttribute('data-baseline')), kernelNs(join(scratch, 'old')));
});

test('a setting that cannot work can be undone, and a clock rate stays with its run', async (t) => {
  const page = await opened(t, join(ROOT, 'tests/fixtures/xla/loop.hlo_execution_profile_data.gz'));
  await tab(page, 'HLO ops', 'hlo-ops');
  await page.getByLabel('Clock rate').fill('2');
  await page.getByRole('tab', {name: 'Overview'}).click();
  await page.locator('[data-total=op_ns]').waitFor();
  await give(page, beforePath);
  await page.getByRole('link', {name: /^loop/}).click();
  await page.locator('[data-total=op_ns]').waitFor();
  assert.equal(await page.getByLabel('Clock rate').inputValue(), '2');

  await page.getByLabel('Baseline', {exact: true}).selectOption('before.json');
  await page.evaluate(() => (location.hash += '&set.per_step=1'));
  await page.getByRole('link', {name: 'Reset the settings'}).waitFor();
  await page.getByLabel('By step').click();
  await page.getByRole('alert').waitFor({state: 'detached'});
});

test('an error shows in a page that is scrolled far down, and a harmless notice is quiet', async (t) => {
  const page = await visit(t, undefined, {viewport: {width: 1440, height: 400}});
  write('noted/notes.txt', 'hello');
  await give(page, dirname(write('noted/train.json', trainingTrace())), {input: 'folder'});
  assert.ok(await page.locator('.notices.quiet [data-notice=unrelated-files]').isHidden());
  await page.evaluate(() => scrollTo(0, 10_000));
  await give(page, write('empty.json', ''), {expect: 'error'});
  const {y, height} = await page.getByRole('alert').boundingBox();
  assert.ok((await page.evaluate(() => scrollY)) > 200 && y >= 0 && y + height < 400);
});

test('the report and the lines for a ticket are the command line’s, comparison and filter included', async (t) => {
  const page = await visit(t, undefined, {permissions: ['clipboard-read', 'clipboard-write']});
  await give(page, afterPath);
  const written = (...args) => {
    tracedrop('report', ...args, '--output', join(scratch, 'written.html'));
    return readFileSync(join(scratch, 'written.html'), 'utf8');
  };
  const copied = async () => {
    await (await menu(page, 'Save')).getByRole('button', {name: 'Copy for a ticket'}).click();
    await page.getByText('Copied').waitFor();
    await page.keyboard.press('Escape');
    return page.evaluate(() => navigator.clipboard.readText());
  };
  assert.equal(readFileSync(await saved(page, 'Save report'), 'utf8'), written(afterPath));
  assert.equal(await copied(), tracedrop('summary', afterPath, '--markdown'));

  await give(page, beforePath, {input: 'baseline-files'});
  assert.equal(await copied(), tracedrop('diff', beforePath, afterPath, '--markdown'));
  await page.getByLabel('Step', {exact: true}).selectOption('ProfilerStep#2');
  await drawn(page);
  const path = await saved(page, 'Save report');
  assert.equal(basename(path), 'after.vs-before.only-ProfilerStep-2.report.html');
  assert.equal(readFileSync(path, 'utf8'), written(afterPath, '--baseline', beforePath, '--step', 'ProfilerStep#2'));
  const report = await visit(t, pathToFileURL(path).href, {javaScriptEnabled: false});
  assert.deepEqual(await totals(report), await totals(page));
  assert.equal(await report.getByRole('note').innerText(), 'Only ProfilerStep#2.');
});

test('a report begins with the screen that is open, and a saved table names its filters', async (t) => {
  const page = await opened(t, beforePath);
  await tab(page, 'Launches', 'launches');
  await page.getByRole('combobox', {name: 'Step', exact: true}).selectOption('ProfilerStep#1');
  await drawn(page);
  await page.getByRole('searchbox').fill('flash');
  await drawn(page);
  const csv = await saved(page, 'CSV');
  assert.equal(basename(csv), 'before.only-ProfilerStep-1-rows-with-flash.launches.csv');
  assert.match(readFileSync(csv, 'utf8').split('\n')[1], /,"ProfilerStep#1, rows with flash"$/);
  const report = await visit(t, pathToFileURL(await saved(page, 'Save report')).href, {javaScriptEnabled: false});
  assert.deepEqual(await rows(report, 'launches'), await rows(page, 'launches'));
  await screen(page, 'timeline');
  await drawn(page);
  await report.goto(pathToFileURL(await saved(page, 'Save report')).href);
  assert.ok((await report.locator('.lanes [title^=flash_fwd]').count()) >= 12);
});
