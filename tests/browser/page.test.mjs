// The page, from drop to numbers.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {dirname} from 'node:path';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {trainingTrace} from '../../www/js/samples.js';
import {address, corpus, give, menu, opened, rows, saved, settled, site, tab, totals, tracedrop, visit, write} from './harness.mjs';

/** The launches and kernel time of traces, worked out apart from the product. */
function expected(...traces) {
  const kernels = traces.flatMap((trace) => JSON.parse(trace).traceEvents).filter(({cat}) => cat === 'kernel');
  return {launches: kernels.length, kernel_ns: kernels.reduce((sum, {dur}) => sum + Math.round(dur * 1000), 0)};
}

async function assertTotals(page, ...traces) {
  const {launches, kernel_ns} = await totals(page);
  assert.deepEqual({launches, kernel_ns}, expected(...traces));
}

const trace = trainingTrace();
const tracePath = write('train.json.gz', gzipSync(trace));
const ranks = [0, 1].map((rank) => trainingTrace({rank, ranks: 2}));
const ranksPath = dirname(ranks.map((text, rank) => write(`job/rank-${rank}.json`, text))[0]);
const large = trainingTrace({steps: 300});

test('a gzipped trace that is dragged onto the window gives its overview', async (t) => {
  const page = await visit(t);
  await page.getByText('How to record').waitFor();
  assert.equal(await page.getAttribute('html', 'data-state'), 'empty');
  const devtools = await page.context().newCDPSession(page);
  const drag = (type, path) => devtools.send('Input.dispatchDragEvent', {type, x: 30, y: 800, data: {items: [], files: [path], dragOperationsMask: 1}});
  for (const [path, traces] of [[tracePath, [trace]], [ranksPath, ranks]]) {
    await drag('dragEnter', path);
    await drag('dragOver', path);
    await page.getByText('Drop to open').waitFor();
    await drag('drop', path);
    await page.getByRole('heading', {name: path.split('/').at(-1)}).waitFor();
    assert.equal(await settled(page), 'ready');
    await assertTotals(page, ...traces);
  }
  assert.match(await page.locator('[data-finding=gpu-idle]').innerText(), /idle \d+\.\d% of the time/);
  assert.match((await rows(page, 'kernels'))[0].name, /^sm90_xmma_gemm/);
  await page.getByRole('link', {name: 'See idle'}).click();
  assert.match((await rows(page, 'idle'))[0].name, /DataLoader/);
});

test('a folder of two ranks is one run, which splits and merges', async (t) => {
  const page = await opened(t, ranksPath, {input: 'folder'});
  await assertTotals(page, ...ranks);
  await (await menu(page, 'Run')).getByRole('button', {name: 'Split'}).click();
  await page.getByRole('link', {name: 'rank-1.json'}).click();
  await page.getByRole('heading', {name: 'rank-1.json'}).waitFor();
  await assertTotals(page, ranks[1]);
  const merging = await menu(page, 'Merge…');
  for (const name of ['Select all', 'Merge']) await merging.getByRole('button', {name, exact: true}).click();
  await page.getByRole('heading', {name: 'job'}).waitFor();
  await assertTotals(page, ...ranks);
  await tab(page, 'Devices', 'devices');
  assert.deepEqual((await rows(page, 'devices')).map(({rank}) => rank), ['0', '1']);
});

test('a damaged trace keeps every other event, and says what it lost', async (t) => {
  const page = await opened(t, write('damaged.json', trace.replace('aten::gelu', 'say "hi", {')));
  await assertTotals(page, trace);
  assert.match(await page.locator('[data-notice=damaged-event]').innerText(), /^damaged\.json: An event at byte [\d,]+ /);
});

test('streamed traces, plain, gzipped or cut off, agree with the command line', async (t) => {
  const page = await visit(t);
  const packed = gzipSync(large, {level: 0});
  for (const path of [write('large.json', large), write('large.gz', packed), write('cut.gz', packed.subarray(0, 5e6))]) {
    await give(page, path);
    assert.equal((await totals(page)).kernel_ns, JSON.parse(tracedrop('summary', path, '--json')).runs[0].totals.kernel_ns);
  }
  await page.locator('[data-notice=damaged-compression]').waitFor();
});

test('a photo, an empty file and a look-alike are refused, and the open run stays', async (t) => {
  const page = await opened(t, tracePath);
  const refused = [
    [write('holiday.jpg', Buffer.from('ffd8ffe000104a464946', 'hex')), /holiday\.jpg: This seems to be a JPEG image.*how to record/],
    [write('empty.json', ''), /empty\.json: The file is empty/],
    [write('et.json', '{"schema": "1.0.1", "nodes": []}'), /et\.json: This is a PyTorch execution trace.*export_chrome_trace/],
  ];
  for (const [path, message] of refused) {
    await give(page, path, {expect: 'error'});
    assert.match(await page.getByRole('alert').innerText(), message);
    await assertTotals(page, trace);
  }
  await page.getByRole('button', {name: 'Dismiss'}).click();
  await tab(page, 'Steps', 'steps');
  assert.equal((await rows(page, 'steps')).length, 6);
});

test('the samples are marked as synthetic, and closing the last run empties the page', async (t) => {
  const page = await visit(t);
  await page.getByRole('button', {name: 'Four ranks with NCCL synthetic'}).click();
  assert.equal(await settled(page), 'ready');
  await page.locator('[data-finding=exposed-communication]').waitFor();
  const ended = page.workers().slice(0, 1).map((worker) => new Promise((resolve) => worker.on('close', resolve)));
  await page.getByRole('button', {name: 'Close synthetic-four-ranks'}).click();
  await page.locator('html[data-state=empty]').waitFor();
  assert.equal((await Promise.all(ended)).length, 1);
});

test('loading shows its progress in bytes, and Cancel keeps the open run', async (t) => {
  const page = await opened(t, tracePath);
  // Four gigabytes of white space, made of one small blob.
  await page.evaluate(() => {
    const files = new DataTransfer();
    files.items.add(new File(['{"traceEvents": [', ...Array(1024).fill(new Blob([' '.repeat(4 << 20)]))], 'endless.json'));
    dispatchEvent(new DragEvent('drop', {dataTransfer: files}));
  });
  await page.getByText(/Reading [\d.]+ .iB of 4\.00 GiB/).waitFor();
  assert.equal(await page.getAttribute('html', 'data-state'), 'loading');
  await page.getByRole('button', {name: 'Cancel'}).click();
  assert.equal(await settled(page), 'ready');
  await assertTotals(page, trace);
});

test('a worker that traps is replaced, the page says so, and its run is read again', async (t) => {
  const page = await opened(t, tracePath);
  await page.workers()[0].evaluate(() => {
    Uint8Array.prototype.set = () => {
      throw new WebAssembly.RuntimeError('unreachable');
    };
  });
  await page.getByRole('tab', {name: 'Kernels'}).click();
  assert.match(await page.getByRole('alert').innerText(), /train\.json\.gz: The worker that read it stopped/);
  await tab(page, 'Steps', 'steps');
  assert.equal((await rows(page, 'steps')).length, 6);
});

/** Long enough to be streamed, and gzipped to be unpacked by a second worker. */
const longTrace = () => trainingTrace({steps: 700});

test('a large trace is read to its end while the browser collects garbage', async (t) => {
  const [page, long] = [await visit(t), longTrace()];
  const worker = page.workers()[0] ?? (await page.waitForEvent('worker'));
  await worker.evaluate(() => void setInterval(() => new ArrayBuffer(256 << 20), 1));
  await give(page, write('long.json', long));
  await assertTotals(page, long);
});

test('a large gzipped trace has the same totals, and cut off it keeps its start with a notice', async (t) => {
  const long = longTrace();
  const packed = gzipSync(long, {level: 1});
  assert.ok(packed.length * 0.9 > 2 << 20);
  const page = await opened(t, write('long.json.gz', packed));
  await assertTotals(page, long);
  const cut = write('cut.json.gz', packed.subarray(0, packed.length * 0.9));
  await give(page, cut);
  assert.equal((await totals(page)).kernel_ns, JSON.parse(tracedrop('summary', cut, '--json')).runs[0].totals.kernel_ns);
  assert.match(await page.locator('main').textContent(), /compressed data is cut off/);
});

test('a table sorts, filters and exports, and the address keeps both', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'Kernels', 'kernels');
  await page.getByRole('button', {name: 'Calls'}).click();
  await page.getByRole('searchbox').fill('ELEMENTWISE functor');
  await page.getByText('3 rows').waitFor();
  assert.match(new URL(await address(page)).hash, /^#run=train\.json\.gz\.\w+&table=kernels&sort=-calls&filter=ELEMENTWISE\+functor$/);
  const csv = readFileSync(await saved(page, 'CSV'), 'utf8').trim().split('\n');
  assert.equal(csv.length, 4);
  assert.match(csv[0], /^name,.*calls,total_ns,.*,filter$/);
  assert.match(readFileSync(await saved(page, 'Markdown'), 'utf8'), /^Only rows with ELEMENTWISE functor\.\n\n\| Kernel \|/);
  await page.getByRole('button', {name: 'Total', exact: true}).click();
  await page.locator('[aria-busy=false] th.barred[data-column=total_ns]').waitFor();
  const bars = await page.locator('.grid td.barred').evaluateAll((all) => all.map((cell) => parseFloat(getComputedStyle(cell).backgroundSize)));
  const times = (await rows(page, 'kernels')).map((row) => Number(row.total_ns));
  bars.forEach((width, at) => assert.ok(Math.abs(width / Math.max(...bars) - times[at] / Math.max(...times)) < 0.02));
});

test('unknowns sort last in both directions', async (t) => {
  const kernel = (name, args) => ({ph: 'X', cat: 'kernel', name, ts: 1, dur: 1, args: {stream: 7, ...args}});
  const events = [kernel('few', {'registers per thread': 8}), kernel('unknown'), kernel('many', {'registers per thread': 64})];
  const page = await opened(t, write('registers.json', JSON.stringify(events)));
  await tab(page, 'Launches', 'launches');
  for (const [direction, order] of [['descending', ['many', 'few', 'unknown']], ['ascending', ['few', 'many', 'unknown']]]) {
    await page.getByRole('button', {name: /Registers$/}).click();
    await page.locator(`th[data-column=registers][aria-sort=${direction}]`).waitFor();
    assert.deepEqual((await rows(page, 'launches')).map(({name}) => name), order);
  }
});

test('a kernel opens its histogram and launches, and a launch its details, by keyboard too', async (t) => {
  const page = await opened(t, tracePath);
  await page.getByRole('button', {name: /flash_fwd_kernel/}).click();
  await page.locator('.histogram').waitFor();
  const counts = await page.locator('[data-count]').evaluateAll((bins) => bins.map((bin) => Number(bin.dataset.count)));
  assert.equal(counts.reduce((a, b) => a + b), 72);
  const [, second] = await rows(page, 'launches');
  await page.locator('.grid[data-table=launches]').focus();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  assert.equal(await page.locator('[data-fact=operator] dd').innerText(), 'aten::_flash_attention_forward');
  assert.equal(await page.locator('[data-fact=id] dd').innerText(), second.id);
  await page.goBack();
  await page.locator('.histogram').waitFor();
});

test('the phase tree folds and unfolds', async (t) => {
  const page = await opened(t, tracePath);
  await tab(page, 'Phases', 'phases');
  const cause = page.locator('.grid').getByText('Waiting for the host');
  const toggle = page.locator('.grid tr', {hasText: 'Idle'}).getByRole('button', {name: 'Children'});
  await toggle.click();
  await cause.waitFor({state: 'detached'});
  await toggle.click();
  await cause.waitFor();
});

test('a million rows scroll to the last, with a screenful in the document', async (t) => {
  const events = Array.from({length: 1e6}, (_, at) => `{"ph":"X","name":"n${at}","ts":${at * 2000},"dur":${(1e6 - at) / 1000}}`);
  const page = await opened(t, write('million.json', `[${events.join()}]`));
  await tab(page, 'Spans', 'spans');
  await page.locator('.grid').evaluate((grid) => (grid.scrollTop = grid.scrollHeight));
  await page.getByRole('button', {name: 'n999999', exact: true}).waitFor();
  assert.ok((await rows(page, 'spans')).length < 40);
  const [last, grid] = [await page.locator('.grid tbody tr').last().boundingBox(), await page.locator('.grid').boundingBox()];
  assert.ok(last.y + last.height <= grid.y + grid.height + 1);
  await page.locator('.grid').press('Home');
  await page.getByRole('button', {name: 'n0', exact: true}).waitFor();
});

test('a name of 5,000 characters with markup stays text, and pushes no number off screen', async (t) => {
  const name = `<img src=x onerror=alert(1)>${'x'.repeat(5000)}`;
  const page = await opened(t, write('<b>.json', trace.replaceAll('flash_fwd_kernel<128, 128, 64, 4>', name)));
  await tab(page, 'Kernels', 'kernels');
  const last = await page.locator('th[data-column=max_ns]').boundingBox();
  assert.ok(last.x + last.width <= 1440);
  await page.getByRole('button', {name: /^<img src=x/}).click();
  assert.equal(await page.locator('.subject pre').innerText(), name);
  assert.equal(await page.locator('main img, h1 b').count(), 0);
});

test('axe finds nothing serious in either theme, and a phone needs no sideways scrolling', async (t) => {
  const axe = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');
  for (const [colorScheme, width] of [['light', 1440], ['dark', 390]]) {
    const page = await visit(t, `${site.origin}/`, {colorScheme, viewport: {width, height: 800}});
    await page.evaluate(axe);
    const screens = [() => page.getByText('How to record').waitFor(), () => give(page, tracePath), () => tab(page, 'Kernels', 'kernels')];
    for (const show of screens) {
      await show();
      const {violations} = await page.evaluate(() => globalThis.axe.run({preload: false}));
      const serious = violations.filter(({impact}) => ['serious', 'critical'].includes(impact));
      assert.deepEqual(serious.map(({id, nodes}) => `${id}: ${nodes[0].html}`), []);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
  }
});

test('real traces give their known totals', async (t) => {
  const folder = corpus(t, 'pytorch/two-ranks');
  if (!folder) return;
  const files = Object.values(JSON.parse(readFileSync(`${folder}/expected.json`)).files);
  const {launches, kernel_ns} = await totals(await opened(t, folder, {input: 'folder'}));
  assert.deepEqual([launches, kernel_ns], ['launch_count', 'total_kernel_ns'].map((key) => files[0][key] + files[1][key]));
});

test('a baseline shows what changed, in the overview and in each table', async (t) => {
  const page = await opened(t, tracePath);
  await give(page, write('slower.json', trainingTrace({slowdown: 1.5, steps: 3})));
  await page.getByLabel('Baseline', {exact: true}).selectOption('train.json.gz');
  await page.getByText('The runs hold 6 and 3 steps').waitFor();
  await page.getByLabel('By step').check();
  await page.getByText(/rose from .* a step/).first().waitFor();
  await tab(page, 'Operators', 'operators');
  const [{name, change_pct, calls_before, calls_after}] = await rows(page, 'operators');
  assert.deepEqual([name, Math.round(change_pct / 10), calls_before, calls_after], ['aten::mm', 5, '36', '36']);
  await page.getByRole('button', {name: 'Close train.json.gz'}).click();
  await page.locator('[role=tab][data-tables~=launches]').waitFor();
});
