// Input that would harm a careless page: names with markup, and a file too large for a worker's memory.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {cpSync} from 'node:fs';
import {join} from 'node:path';
import {after, test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {serve} from '../../scripts/serve.js';
import {trainingTrace} from '../../www/js/samples.js';
import {DIST, drawn, give, opened, rows, scratch, screen, screens, tab, totals, tracedrop, visit, write} from './harness.mjs';

const NAME = `<img src=x onerror='alert(1)'></td>|=1+1`;
const event = (cat, name, ts, dur, args) => ({ph: 'X', cat, name, pid: 1, tid: 1, ts, dur, args});
const launch = (ts, correlation) => [
  event('cuda_runtime', 'cudaLaunchKernel', ts, 1, {correlation}),
  event('kernel', NAME, ts + 2, 10, {device: 0, stream: 7, correlation}),
];
// The name is that of a kernel, a phase of idle time, a GPU and the file, and so reaches a finding and a notice too.
const marked = JSON.stringify({
  deviceProperties: [{id: 0, name: NAME}],
  traceEvents: [...launch(10, 1), event('cpu_op', NAME, 20, 900), ...launch(1000, 2), {ph: NAME, ts: 1}],
});
const markedPath = write('<img src=x>.json', marked);

test('markup in names stays text on every tab of the page', async (t) => {
  const page = await opened(t, markedPath);
  assert.match(await page.locator('[data-finding=gpu-idle]').innerText(), /the host is in <img src=x/);
  assert.match(await page.locator('[data-notice]').innerText(), /<img src=x>\.json: .*<img src=x onerror/);
  for (const id of await screens(page)) {
    await screen(page, id);
    await drawn(page);
    assert.equal(await page.locator('img[src=x]').count(), 0);
  }
  await tab(page, 'Idle', 'idle');
  assert.equal((await rows(page, 'idle'))[0].name, NAME);
});

cpSync(DIST, join(scratch, 'site'), {recursive: true});
const dashboards = await serve(scratch);
after(() => dashboards.close());

test('markup in names stays text in the widget, on a page without a security policy', async (t) => {
  write('marked.json', tracedrop('summary', markedPath, '--json'));
  const tag = '<tracedrop-summary src="marked.json"></tracedrop-summary>';
  write('index.html', `<!doctype html><meta charset="utf-8"><script type="module" src="site/widget.js"></script>${tag}`);
  const page = await visit(t, `${dashboards.origin}/index.html`);
  await page.locator('tracedrop-summary[data-state=ready]').waitFor();
  assert.equal((await rows(page, 'kernels'))[0].name, NAME);
  assert.match(await page.locator('[data-finding=gpu-idle]').innerText(), /the host is in <img src=x/);
  assert.equal(await page.locator('img').count(), 0);
});

/** Takes all the memory that a worker's engine has not claimed yet. */
async function exhaust(worker) {
  await worker.evaluate(async () => {
    const glue = () => performance.getEntriesByType('resource').find(({name}) => /engine[^/]*\.js$/.test(name));
    let exports;
    while (!exports) {
      await new Promise((resolve) => setTimeout(resolve, 200));
      exports = glue() && (await import(glue().name)).initSync();
    }
    exports.memory.grow(65536 - exports.memory.buffer.byteLength / 65536);
  });
}

test('a worker that runs out of memory is replaced, the page says so, and the open run stays', async (t) => {
  const page = await opened(t, write('small.json', trainingTrace()));
  const before = await totals(page);
  await exhaust(page.workers()[1] ?? (await page.waitForEvent('worker')));
  const large = write('large.json', JSON.stringify({traceEvents: [event('cpu_op', 'a', 1, 1, {text: 'x'.repeat(48 << 20)})]}));
  await give(page, large, {expect: 'error'});
  assert.match(await page.getByRole('alert').innerText(), /large\.json: .*out of memory.*Other runs are unharmed/);
  assert.deepEqual(await totals(page), before);
  await tab(page, 'Steps', 'steps');
  assert.equal((await rows(page, 'steps')).length, 6);
  await give(page, large);
});

// The other limits are tested in Rust, whose build without optimisation takes a minute to reach this one.
test('an event past the limit of 256 MiB costs that event, within a cap on memory and time', () => {
  const start = gzipSync(`{"traceEvents": [${JSON.stringify(launch(10, 1)[1])}, {"ph": "X", "name": "`);
  const end = gzipSync(`"}, ${JSON.stringify(launch(50, 2)[1])}]}`);
  const path = write('endless.json.gz', Buffer.concat([start, ...Array(600).fill(gzipSync('x'.repeat(1 << 20))), end]));
  const script = write('endless.mjs', `import {summarize} from ${JSON.stringify(join(DIST, 'node.js'))};
    console.log(JSON.stringify({...await summarize(process.argv[2]), kib: process.resourceUsage().maxRSS}));`);
  const {runs: [run], kib} = JSON.parse(execFileSync('sh', ['-c', 'ulimit -t 60 && exec "$@"', 'sh', process.execPath, script, path]));
  assert.ok(kib < 1.5 * 2 ** 20, `${kib} KiB`);
  assert.deepEqual([run.totals.launches, run.notices.map(({code}) => code)], [2, ['damaged-event']]);
});
