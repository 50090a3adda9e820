// Launches with counters, from drop to details and baseline.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {gunzipSync} from 'node:zlib';
import {corpus, give, opened, rows, tab, totals, visit, write} from './harness.mjs';

const expectedIn = (folder) => JSON.parse(readFileSync(join(folder, 'expected.json')));
const fact = (page, id) => page.locator(`[data-fact="${id}"]`).first();
const exact = async (page, id) => Number(await fact(page, id).locator('dd').first().getAttribute('title'));

async function openLaunch(page, id) {
  await tab(page, 'Launches', 'launches');
  await page.locator('.grid.main tbody tr').nth(id).locator('td').first().dblclick();
  await page.locator(`[data-fact=id] dd[title="${id}"]`).waitFor();
}

/** Pins the first launch, and holds the second against it. */
async function assertBaseline(page, [first, second]) {
  await openLaunch(page, 0);
  assert.equal(await exact(page, 'duration_ns'), first.duration_ns);
  await page.getByRole('button', {name: 'Pin as baseline'}).click();
  await openLaunch(page, 1);
  assert.equal(await exact(page, 'duration_ns'), second.duration_ns);
  const change = (100 * Math.abs(second.duration_ns - first.duration_ns)) / first.duration_ns;
  const sign = second.duration_ns > first.duration_ns ? '+' : '−';
  assert.ok((await fact(page, 'duration_ns').locator('.difference').innerText()).endsWith(`(${sign}${change.toFixed(1)}%)`));
}

const RAW_PAGE = `ID,Kernel Name,gpu__time_duration.sum,sm__throughput.avg.pct_of_peak_sustained_elapsed,\
gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,launch__grid_size,dram__bytes_read.sum
,,ns,%,%,,byte
0,<img src=x>,3000,90,30,64,100
1,gemm,1500,10,90,128,300
`;

test('a metric becomes a column, the switches change units and words, and a point opens its launch', async (t) => {
  const page = await opened(t, write('raw.csv', RAW_PAGE));
  await tab(page, 'Launches', 'launches');
  await page.getByLabel('Add a metric as a column').fill('dram__bytes_read.sum');
  await page.keyboard.press('Enter');
  await page.locator('th[data-column="dram__bytes_read.sum"]').waitFor();
  assert.deepEqual((await rows(page, 'launches')).map((row) => row['dram__bytes_read.sum']), ['100', '300']);
  await page.getByLabel('Scaled units').uncheck();
  await page.getByRole('cell', {name: '3,000 ns'}).waitFor();
  await page.getByLabel('Words').selectOption('OpenCL');
  await page.getByRole('columnheader', {name: 'NDRange size'}).waitFor();

  await page.locator('.scatter a[title^=gemm]').click();
  assert.match(await fact(page, 'bound').innerText(), /bound by memory/);
  assert.equal(await fact(page, 'duration_ns').locator('dd').innerText(), '1,500 ns');
  await page.getByLabel('Search the metrics').fill('DRAM read');
  await page.getByText('1 metric', {exact: true}).waitFor();
  assert.equal(await page.locator('.readings.list dt').innerText(), 'dram__bytes_read.sum');
  await tab(page, 'Kernels', 'kernels');
  assert.deepEqual((await rows(page, 'kernels')).map((row) => row['dram__bytes_read.sum:total']), ['100', '300']);
});

test('a baseline from another run outlives that run, until it is cleared', async (t) => {
  const page = await opened(t, write('before.csv', RAW_PAGE));
  await openLaunch(page, 1);
  await page.getByRole('button', {name: 'Pin as baseline'}).click();
  await give(page, write('after.csv', RAW_PAGE.replace('1500,10,90,128,300', '750,20,90,128,600')));
  await page.getByRole('button', {name: 'Close before.csv'}).click();
  await openLaunch(page, 1);
  const difference = (id) => fact(page, id).locator('.difference').innerText();
  const differences = await Promise.all(['duration_ns', 'compute_throughput', 'grid_size', 'dram__bytes_read.sum'].map(difference));
  assert.deepEqual(differences, ['−750 ns (−50.0%)', '+10.0 pts (+100.0%)', '=', '+300 B (+100.0%)']);
  await page.getByRole('button', {name: 'Clear baseline'}).click();
  await page.locator('.difference').first().waitFor({state: 'detached'});
});

test('a Perfetto trace goes from drop to details and baseline', async (t) => {
  const folder = corpus(t, 'perfetto/synthetic-cuda-300');
  if (!folder) return;
  const [page, {summary, launch_count}] = [await opened(t, join(folder, 'zstd.pftrace')), expectedIn(folder)];
  assert.equal((await totals(page)).launches, launch_count);
  await assertBaseline(page, summary);
  assert.equal(await exact(page, 'compute_throughput'), summary[1].compute_pct);
});

test('an Nsight Compute report goes from drop to details and baseline', async (t) => {
  const folder = corpus(t, 'nsight/ncu-repz-sgemm');
  if (!folder) return;
  const [page, {launches}] = [await opened(t, join(folder, 'profile.ncu-repz')), expectedIn(folder)];
  await assertBaseline(page, launches);
  assert.equal(await exact(page, 'achieved_occupancy_pct'), launches[1].achieved_occupancy_pct);
  assert.match(await fact(page, 'occupancy_limit').innerText(), /registers/);
});

test('an Nsight Systems export is read from its pages, and its report is refused', async (t) => {
  const folder = corpus(t, 'nsight/nsys-sqlite-2025-nvtx');
  if (!folder) return;
  const [page, {total_kernel_ns, first_launches}] = [await visit(t), expectedIn(folder)];
  await give(page, write('report.nsys-rep', 'NVIDIA Tegra Profiler Report'), {expect: 'error'});
  assert.match(await page.locator('[role=alert]').innerText(), /nsys export --type sqlite report\.nsys-rep/);
  await give(page, write('report.sqlite', gunzipSync(readFileSync(join(folder, 'report.sqlite.gz')))));
  assert.equal((await totals(page)).kernel_ns, total_kernel_ns);
  assert.match(await page.locator('[data-table=phases]').innerText(), /Loop/);
  await assertBaseline(page, first_launches);
});

test("a ROCm folder is one run in HIP's words, and goes to details and baseline", async (t) => {
  const folder = corpus(t, 'rocprof/compute-mi200');
  if (!folder) return;
  const [page, file] = [await opened(t, folder, {input: 'folder'}), expectedIn(folder).files['pmc_perf.csv']];
  assert.equal((await totals(page)).kernel_ns, file.total_kernel_ns);
  await assertBaseline(page, file.sample_launches);
  assert.equal(await page.getByLabel('Words').inputValue(), 'HIP');
  assert.equal(await fact(page, 'block_size').locator('dt').innerText(), 'Workgroup size');
});
