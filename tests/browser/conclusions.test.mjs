// The page draws the same conclusions as the command line, and leads to the steady state.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {corpus, give, opened, totals, tracedrop, write} from './harness.mjs';

const sentences = (page) => page.locator('[data-finding] p:first-child').allInnerTexts();
const said = (findings) => findings.map(({sentence}) => sentence);

test('a comparison of two vendors says the same in the page', async (t) => {
  const [before, after] = ['h100', 'mi300x'].map((name) => corpus(t, `pytorch/bert-h100-vs-mi300x/${name}.json.gz`));
  if (!before) return;
  const page = await opened(t, [after]);
  assert.deepEqual(await sentences(page), said(JSON.parse(tracedrop('summary', after, '--json')).runs[0].findings));
  await give(page, [before], {input: 'baseline-files'});
  await page.locator('[data-finding=other-hardware]').waitFor();
  assert.deepEqual(await sentences(page), said(JSON.parse(tracedrop('diff', before, after, '--json')).findings));
});

test('the steady state is one click from a stray kernel, and Back returns', async (t) => {
  const kernel = (name, ts, dur) => ({ph: 'X', cat: 'kernel', name, pid: 0, tid: 7, ts, dur, args: {device: 0, stream: 7}});
  const work = Array.from({length: 10}, (_, at) => kernel('gemm', 3e6 + at * 1000, 1000));
  const page = await opened(t, [write('stray.json', JSON.stringify({schemaVersion: 1, traceEvents: [kernel('seed', 10, 4), ...work]}))]);
  await page.getByRole('link', {name: 'Show the steady state'}).click();
  await page.locator('[data-total=launches][data-value="10"]').waitFor();
  assert.equal((await totals(page)).gpu_span_ns, 10e6);
  await page.goBack();
  await page.locator('[data-total=launches][data-value="11"]').waitFor();
});
