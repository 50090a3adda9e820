import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {corpus, opened, ROOT, rows, saved, tab, totals} from './harness.mjs';

const fixture = (name) => join(ROOT, 'tests/fixtures', name);

test('four Kokkos ranks are one run, which saves as the JSON of kp_json_writer', async (t) => {
  const page = await opened(t, fixture('kokkos/ranks'), {input: 'folder'});
  const text = readFileSync(fixture('kokkos/kp_json_writer.json'), 'utf8');
  const reference = JSON.parse(text);
  const {processes, launches, kernel_ns} = await totals(page);
  assert.deepEqual([processes, launches], [4, reference['unique-kernel-calls']]);
  assert.equal(Number((kernel_ns / 1e9).toPrecision(6)), reference['total-kernel-time']);
  const [top] = await rows(page, 'kernels');
  assert.deepEqual([top.name, top.ranks], [reference['kernel-data'][0]['kernel-name'], '4']);
  assert.match(top.slowest_rank, /^node01-220\d\d$/);
  assert.equal(readFileSync(await saved(page, 'Save Kokkos JSON'), 'utf8'), text);
});

test('the timer’s table is found in a job log', async (t) => {
  const page = await opened(t, fixture('kokkos/timer.log'));
  const {app_ns, launches} = await totals(page);
  assert.deepEqual([app_ns, launches], [243_810_000, 351]);
  await tab(page, 'Regions', 'regions');
  const [{name, total_ns}] = await rows(page, 'regions');
  assert.deepEqual([name, total_ns], ['timestep', '203415000']);
});

test('an HLO dump shows cycles, and times once it is given a clock rate', async (t) => {
  const page = await opened(t, fixture('xla/loop.hlo_execution_profile_data.gz'));
  assert.deepEqual(await totals(page), {cycles: 68_907_794});
  const give = async (rate) => {
    await page.getByLabel('Clock rate').fill(rate);
    await page.keyboard.press('Enter');
  };
  await give('2400');
  await page.getByText('Give the rate in GHz').waitFor();
  await give('2,0');
  await page.locator('[data-total=op_ns]').waitFor();
  assert.equal((await totals(page)).op_ns, 34_453_897);
  const [{name, self_ns}] = await rows(page, 'hlo-ops');
  assert.deepEqual([name, self_ns], ['%dot.2', '34296460']);
});

test('an XSpace of a CPU shows its ops and steps', async (t) => {
  const page = await opened(t, fixture('xla/cpu.xplane.pb.gz'));
  const [{name, calls, self_ns}] = await rows(page, 'hlo-ops');
  assert.deepEqual([name, calls, self_ns], ['ynn_fusion', '5', '17252761']);
  await tab(page, 'Steps', 'steps');
  assert.equal((await rows(page, 'steps'))[0].wall_ns, '19820696');
});

test('an XSpace of GPUs shows its kernels', async (t) => {
  const file = corpus(t, 'xla/xspace-mi300-conv/host.xplane.pb');
  if (!file) return;
  const page = await opened(t, file);
  assert.equal((await totals(page)).launches, 235);
  const [{name, total_ns}] = await rows(page, 'kernels');
  assert.deepEqual([name, total_ns], ['input_transpose_fusion.kd', '14344140']);
});
