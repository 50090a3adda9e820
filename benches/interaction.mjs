// How long the page takes to draw what the user asks of a large trace, and the memory that many ranks add.
// BENCH_TRACE_MB, BENCH_RANKS and BENCH_RANK_MB make the inputs smaller.

import assert from 'node:assert/strict';
import {mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gzipSync} from 'node:zlib';
import {RUNS, cached, loadFolder, median, timeToReady, withPage} from './harness.mjs';
import {grown} from './traces.mjs';

/** @typedef {import('playwright-core').Page} Page */

const TRACE_MB = Number(process.env.BENCH_TRACE_MB ?? 1000);
/** How long the user reads the overview, while the page prepares the timeline and the launches. */
const READING_MS = Number(process.env.BENCH_READING_MS ?? 5000);
const RANKS = Number(process.env.BENCH_RANKS ?? 64);
const RANK_MB = Number(process.env.BENCH_RANK_MB ?? 100);

/**
 * The milliseconds from an action's last input event until the frame in which nothing is awaited any more, and the
 * longest that the page's thread stood still meanwhile.
 * @param {Page} page
 * @param {string} input the type of that event
 * @param {() => Promise<unknown>} act
 */
async function timed(page, input, act) {
  const watch = await page.evaluateHandle((input) => {
    /** @type {(event: Event) => Promise<{drawn: number, pause: number, waited: boolean}>} */
    const follow = async ({timeStamp}) => {
      let [pause, last, waited] = [0, performance.now(), false];
      const tick = () => ([pause, last] = [Math.max(pause, performance.now() - last), performance.now()]);
      const ticking = setInterval(tick, 1);
      const observer = new MutationObserver(() => (waited = true));
      observer.observe(document.body, {subtree: true, attributeFilter: ['aria-busy']});
      // A link takes effect in a later task than its click.
      do await new Promise(requestAnimationFrame);
      while (waited ? document.querySelector('[aria-busy=true]') : performance.now() < timeStamp + 5000);
      // A task that is queued in a frame runs once the frame is painted.
      await new Promise((resolve) => setTimeout(resolve));
      tick();
      clearInterval(ticking);
      observer.disconnect();
      return {drawn: performance.now() - timeStamp, pause, waited};
    };
    return {result: new Promise((resolve) => addEventListener(input, (event) => resolve(follow(event)), {capture: true, once: true}))};
  }, input);
  await act();
  const {drawn, pause, waited} = await watch.evaluate(({result}) => result);
  assert.ok(waited, 'the action asked nothing of the worker');
  return {drawn: Math.round(drawn), pause: Math.round(pause)};
}

/** @param {string} path */
const interact = (path) =>
  withPage(async (page) => {
    await timeToReady(page, path);
    /** @type {import('./harness.mjs').Rows} */
    const rows = [];
    /** @type {(name: string, input: string, acts: (() => Promise<unknown>)[], target?: string) => Promise<void>} */
    const measure = async (name, input, acts, target = '100 ms, and 50 ms') => {
      const results = [];
      for (const act of acts) results.push(await timed(page, input, act));
      const [times, pause] = [results.map(({drawn}) => drawn), Math.max(...results.map(({pause}) => pause))];
      rows.push({Action: name, Median: `${median(times)} ms`, Slowest: `${Math.max(...times)} ms`, 'Longest task': `${pause} ms`, Target: target});
    };
    const openTab = (/** @type {string} */ name) =>
      measure(`open ${name}, the first time`, 'click', [() => page.getByRole('tab', {name, exact: true}).click()], '300 ms');
    const openScreen = (/** @type {string} */ name) =>
      measure(`open ${name}, the first time`, 'click', [() => page.getByRole('link', {name, exact: true}).click()], '300 ms');
    const settle = () => page.locator('[aria-busy=true]').first().waitFor({state: 'detached'});
    const launches = async () => Number(await page.locator('[data-total=launches]').getAttribute('data-value'));

    const all = await launches();
    await page.waitForTimeout(READING_MS);
    await openTab('Timeline');
    const box = await page.locator('.timeline canvas').boundingBox();
    assert.ok(box);
    const select = (/** @type {number} */ from, /** @type {number} */ to) => async () => {
      await page.mouse.move(box.x + box.width * from, box.y + 100);
      await page.mouse.down();
      await page.mouse.move(box.x + box.width * to, box.y + 100);
      await page.waitForTimeout(100);
      await page.mouse.up();
    };
    const press = (/** @type {string} */ key) => () => page.keyboard.press(key);
    await page.mouse.move(box.x + box.width / 2, box.y + 100);
    await measure('zoom', 'keydown', [...'wwwwwwwwwwssssssssss'].map(press));
    const places = [0, 0.01, 0.02, 0.03, 0.04];
    await measure('select a tenth of the trace', 'pointerup', places.map((at) => select(0.4 + at, 0.49 + at)));
    assert.ok((await launches()) > 0 && (await launches()) < all / 5);
    await measure('select three quarters of it', 'pointerup', places.map((at) => select(0.25 + at, 0.91 + at)));
    assert.ok((await launches()) > all / 2 && (await launches()) < all);
    await page.getByRole('link', {name: 'Spans', exact: true}).click();
    await page.locator('[aria-busy=false] [data-table=spans]').waitFor();
    await measure('the same, over the host\'s spans', 'pointerup', places.map((at) => select(0.255 + at, 0.915 + at)));
    const type = (/** @type {string} */ label) => (/** @type {string} */ words) => () => page.getByLabel(label).fill(words);
    await measure('search the timeline', 'input', ['nccl', 'aten', 'conv', 'launch', 'elementwise'].map(type('Search the timeline')));
    await page.getByRole('button', {name: 'Clear filter'}).click();
    await page.locator('[role=tabpanel][aria-busy=false]').waitFor();

    await page.getByRole('tab', {name: 'Kernels'}).click();
    await settle();
    await openScreen('Launches');
    const sortBy = (/** @type {string} */ id) => () => page.locator(`th[data-column=${id}] button`).click();
    await measure(`sort ${all.toLocaleString('en')} launches`, 'click', ['duration_ns', 'name', 'grid_size', 'stream', 'registers'].map(sortBy));
    await measure('filter them', 'input', ['nccl', 'elementwise', 'cudnn', 'aten add', 'kernel'].map(type('Filter Launches')));
    await page.getByRole('tab', {name: 'Overview'}).click();
    await settle();
    await openScreen('Flame graph');
    return rows;
  });

/**
 * Copies of a trace that differ in their rank. They are gzipped, which changes nothing once they are read.
 * @param {string} trace
 */
const ranksOf = (trace) =>
  cached(`ranks-${RANKS}-of-${RANK_MB}`, (folder) => {
    const [text, rankPattern] = [readFileSync(trace, 'latin1'), /"distributedInfo": *\{/];
    const at = text.search(rankPattern);
    assert.ok(at >= 0);
    const end = text.indexOf('"traceEvents"', at);
    const rest = gzipSync(Buffer.from(text.slice(end), 'latin1'), {level: 1});
    mkdirSync(folder, {recursive: true});
    for (let rank = 0; rank < RANKS; rank++) {
      const head = text.slice(0, end).replace(/"rank": *\d+/, `"rank": ${rank}`).replace(/"world_size": *\d+/, `"world_size": ${RANKS}`);
      writeFileSync(join(folder, `rank-${rank}.json.gz`), Buffer.concat([gzipSync(Buffer.from(head, 'latin1')), rest]));
    }
  });

export default async function () {
  const rows = await interact((await grown('a100-ddp-nccl', TRACE_MB)).path);
  const rank = await grown('a100-ddp-nccl', RANK_MB);
  const {seconds, mib, totals} = await loadFolder((await ranksOf(rank.path)).path, Math.min(RUNS, 1));
  assert.deepEqual([totals.launches, totals.kernel_ns], [rank.facts.launch_count * RANKS, rank.facts.total_kernel_ns * RANKS]);
  return [...rows, {Action: `open ${RANKS} ranks of ${RANK_MB} MB`, Median: `${seconds.toFixed(1)} s`, 'Memory added': `${mib} MiB`, Target: '2 GB'}];
}
