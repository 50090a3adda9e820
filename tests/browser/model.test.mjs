// The answers about a model: classes, the user's own rules and peaks, serving, and one kernel in several runs.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {address, drawn, give, opened, parameter, rows, saved, screen, settled, tab, visit, write} from './harness.mjs';

const kernel = (name, ts, dur, correlation) => ({ph: 'X', cat: 'kernel', name, pid: 0, tid: 7, ts, dur, args: {device: 0, stream: 7, correlation}});
const traceOf = (file, events) => write(file, JSON.stringify({schemaVersion: 1, traceEvents: events}));
const mixed = () => traceOf('mixed.json', [kernel('ampere_sgemm_128x64_nn', 100, 600), kernel('flash_fwd_kernel', 700, 300), kernel('route_tokens', 1000, 100)]);

async function sample(t, name) {
  const page = await visit(t);
  await page.locator(`[data-sample="${name}"]`).click();
  assert.equal(await settled(page), 'ready');
  return page;
}

test('the overview and the timeline give a class the same colour', async (t) => {
  const page = await opened(t, [mixed()]);
  const legend = page.locator('.legend[data-table=classes]');
  assert.deepEqual(await legend.locator('th').allInnerTexts(), ['matmul', 'attention', 'other']);
  assert.deepEqual(await legend.locator('tr').first().locator('td').allInnerTexts(), ['600 µs', '60.0%']);
  const colourOf = (mark) => mark.evaluate((mark) => getComputedStyle(mark).backgroundColor);
  const [matmul, attention] = [await colourOf(legend.locator('i').nth(0)), await colourOf(legend.locator('i').nth(1))];
  assert.notEqual(matmul, attention);
  await screen(page, 'timeline');
  assert.equal(await colourOf(page.locator('li', {hasText: 'matmul'}).locator('i')), matmul);
});

test('a class rule travels in the link and the summary, and Back removes it', async (t) => {
  const page = await opened(t, [mixed()]);
  await tab(page, 'Classes', 'classes');
  await page.getByLabel('Add a class rule').fill('routing');
  await page.keyboard.press('Enter');
  assert.match(await page.getByRole('alert').innerText(), /=/);
  await page.getByLabel('Add a class rule').fill('routing=route_');
  await page.keyboard.press('Enter');
  await page.locator('.grid.main td[title=routing]').waitFor();
  assert.equal(await parameter(page, 'set.class'), 'routing=route_');
  const summary = JSON.parse(readFileSync(await saved(page, 'Save summary'), 'utf8'));
  assert.deepEqual(summary.runs[0].tables.classes.rows.map(([name]) => name), ['matmul', 'attention', 'routing']);
  await page.goBack();
  await page.locator('.grid.main td[title=other]').waitFor();
});

test('an unknown GPU has no share of its peak until the peaks are typed', async (t) => {
  const args = {'Input Dims': [[1000, 1000], [1000, 1000]], 'Input type': ['c10::BFloat16', 'c10::BFloat16']};
  const page = await opened(t, [
    traceOf('matmul.json', [
      {ph: 'X', cat: 'cpu_op', name: 'aten::mm', pid: 1, tid: 1, ts: 10, dur: 50, args},
      {ph: 'X', cat: 'cuda_runtime', name: 'cudaLaunchKernel', pid: 1, tid: 1, ts: 20, dur: 5, args: {correlation: 1}},
      kernel('gemm', 30, 100, 1),
    ]),
  ]);
  await tab(page, 'Efficiency', 'efficiency');
  assert.equal((await rows(page, 'efficiency'))[0].peak_pct ?? '', '');
  for (const peak of ['bf16=80', 'memory=1000']) {
    await page.getByLabel('Add a peak rate').fill(peak);
    await page.keyboard.press('Enter');
    await page.getByRole('button', {name: `Remove ${peak}`}).waitFor();
    await drawn(page);
  }
  // 2 GFLOP in 100 µs are 20 TFLOP/s.
  await page.locator('.grid.main td[title="25"]').waitFor();
});

test('the serving sample has prefills and decodes on its first screen', async (t) => {
  const page = await sample(t, 'serving');
  const phases = await rows(page, 'iteration-phases');
  assert.ok(['decode', 'prefill'].every((wanted) => phases.some(({name}) => name === wanted)), JSON.stringify(phases));
});

test('the model sample has efficiency, layers and memory', async (t) => {
  const page = await sample(t, 'model');
  for (const [title, table] of [['Efficiency', 'efficiency'], ['Layers', 'module-types'], ['Memory', 'memory']]) {
    await tab(page, title, table);
    assert.ok((await rows(page, table)).length > 0, table);
  }
});

test("a kernel's page leads to the same kernel in another run, and Back returns", async (t) => {
  const page = await opened(t, [traceOf('alone.json', [kernel('flash_fwd_kernel', 100, 250)])]);
  await give(page, [mixed()]);
  await tab(page, 'Kernels', 'kernels');
  await page.locator('.grid.main').getByRole('button', {name: 'flash_fwd_kernel'}).click();
  const other = page.locator('.related a').first();
  await other.waitFor();
  const here = await address(page);
  await other.click();
  await page.getByRole('heading', {name: 'alone.json'}).waitFor();
  assert.equal(await parameter(page, 'table'), 'kernels');
  await page.goBack();
  await page.getByRole('heading', {name: 'mixed.json'}).waitFor();
  assert.equal(await address(page), here);
});
