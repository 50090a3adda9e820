import assert from 'node:assert/strict';
import {join} from 'node:path';
import {test} from 'node:test';
import {corpus, opened, ROOT, rows, tab, totals, write} from './harness.mjs';

const openRow = (page, table, name) => page.locator(`[data-table="${table}"] td[title$="${name}"]`).first().dblclick();

test('the first screen names the header that costs nearly half of the build', async (t) => {
  const folder = corpus(t, 'clang-build/cmake-clang19-before/input');
  if (!folder) return;
  const page = await opened(t, folder, {input: 'folder'});
  const finding = page.getByText('json.hpp, included through config.h, takes 46.8% of the compile time');
  assert.ok((await finding.boundingBox()).y < page.viewportSize().height / 2);
  const {units, compile_ns} = await totals(page);
  assert.deepEqual([units, compile_ns], [11, 60_474_126_000]);

  await tab(page, 'Headers', 'headers');
  await openRow(page, 'headers', 'nlohmann/json.hpp');
  const chains = await rows(page, 'include-chains');
  assert.deepEqual(chains.map(({through, calls}) => [through, calls]), [['mesh.h → config.h', '7'], ['config.h', '1']]);
});

test('a unit opens its templates, and a template the units that instantiate it', async (t) => {
  const page = await opened(t, join(ROOT, 'tests/fixtures/cpp-build/hip'), {input: 'folder'});
  await tab(page, 'Units', 'units');
  assert.deepEqual((await rows(page, 'units')).map(({target}) => target).sort(), ['gfx942', 'host']);
  await openRow(page, 'units', 'gemm_f64.hip');
  const [{name, total_ns}] = await rows(page, 'unit-templates');
  await page.locator('[data-table="unit-templates"] tbody td').first().dblclick();
  const units = await rows(page, 'template-units');
  assert.equal(units.find((unit) => unit.name === 'gemm_f64.hip').total_ns, total_ns, name);
});

test('a Ninja log shows how many steps ran at once', async (t) => {
  const page = await opened(t, write('.ninja_log', '# ninja log v5\n0\t200\t0\ta.o\t1\n0\t800\t0\tb.o\t2\n'));
  await tab(page, 'Build steps', 'build-steps');
  const bars = await page.locator('.series .bars div').evaluateAll((all) => all.map(({title}) => title));
  assert.deepEqual([bars[19], bars[20]], ['2 from 190 ms to 200 ms', '1 from 200 ms to 210 ms']);
});
