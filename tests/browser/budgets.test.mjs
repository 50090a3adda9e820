// What a visitor downloads stays within its budget. The figures hold for a release build.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, give, site, visit, write} from './harness.mjs';

// docs/performance.md says what they need this much for.
const PAGE_BUDGET_BYTES = 2_000_000;
const WIDGET_BUDGET_BYTES = 330_000;

/** Asserts the gzipped size of the files of dist/ that a page asked for, without those that `isForeign` matches. */
function assertWithin(t, budget, page, isForeign) {
  const paths = page.requested.filter((url) => url.startsWith('http')).map((url) => new URL(url).pathname.replace(/\/$/, '/index.html'));
  const own = [...new Set(paths)].filter((path) => !isForeign?.test(path));
  assert.ok(own.some((path) => path.endsWith('.wasm')));
  const bytes = own.reduce((sum, path) => sum + gzipSync(readFileSync(join(DIST, path)), {level: 9}).length, 0);
  t.diagnostic(`${bytes} of ${budget} bytes`);
  assert.ok(bytes <= budget, `${bytes} bytes in ${own.join(', ')}`);
}

test('the page with a PyTorch trace is within its download budget', async (t) => {
  const page = await visit(t);
  await give(page, [write('trace.json', trainingTrace({}))]);
  assertWithin(t, PAGE_BUDGET_BYTES, page);
});

test('the widget with a summary is within its download budget', async (t) => {
  const page = await visit(t, `${site.origin}/embed.html?url=example/night-1.json`);
  await page.locator('tracedrop-summary[data-state=ready]').waitFor();
  assertWithin(t, WIDGET_BUDGET_BYTES, page, /^\/(embed|icon|example)/);
});
