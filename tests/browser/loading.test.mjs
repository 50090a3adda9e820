// What the page shows while a large file loads.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {give, totals, visit, write} from './harness.mjs';

test('running totals are marked as partial, grow, and give way to the final ones', async (t) => {
  // Gzip members can be joined, so 700 MB cost the test next to nothing. Only a file above 2 MiB is streamed.
  const event = `{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":1000,"dur":2,"args":{"stream":7,"note":"${'x'.repeat(3400)}"}},\n`;
  const [head, body, end] = ['{"schemaVersion":1,"traceEvents":[\n', event.repeat(1000), '{"ph":"M"}]}'].map((text) => gzipSync(text, {level: 1}));
  const path = write('large.json.gz', Buffer.concat([head, ...Array(200).fill(body), end]));

  const page = await visit(t);
  const seen = await page.evaluateHandle(() => {
    const seen = [];
    const look = () => {
      const partial = document.querySelector('[data-partial]');
      const launches = partial?.querySelector('[data-total=launches_so_far]')?.dataset.value;
      if (launches) seen.push({launches: Number(launches), text: partial.textContent, state: document.documentElement.dataset.state});
    };
    new MutationObserver(look).observe(document.body, {subtree: true, childList: true});
    return seen;
  });
  await give(page, [path]);

  const shown = await seen.jsonValue();
  const counts = shown.map(({launches}) => launches);
  assert.ok(counts[0] > 0 && counts[0] < 200_000, `${counts}`);
  assert.deepEqual(counts, counts.toSorted((a, b) => a - b));
  assert.ok(shown.every(({text, state}) => text.startsWith('Partial.') && state === 'loading'));
  assert.equal(await page.locator('[data-partial]').count(), 0);
  const {launches, kernel_ns: kernelNs} = await totals(page);
  assert.deepEqual([launches, kernelNs], [200_000, 200_000 * 2000]);
});
