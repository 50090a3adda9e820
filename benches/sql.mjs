// A group-by over the launches of the 1 GB trace, in the page and in Perfetto UI.

import assert from 'node:assert/strict';
import {RUNS, median, timeToReady, withPage, withPerfetto} from './harness.mjs';
import {grown} from './traces.mjs';

const MEGABYTES = Number(process.env.BENCH_MEGABYTES ?? 1000);

/** The limit differs between runs of a query, so that no kept result can answer it. */
const ours = (/** @type {number} */ run) =>
  `select name, count(*) as calls, sum(duration_ns) as total_ns from launches group by name order by total_ns desc limit ${1000 + run}`;
const theirs = (/** @type {number} */ run) =>
  `select name, count(*) as calls, sum(dur) as total_ns from slice where category = 'kernel' group by name order by total_ns desc limit ${1000 + run}`;

/** @typedef {{milliseconds: number, rows: number, calls: number}} Timed `calls` are those of the first row */

/**
 * From the click on Run until the result is drawn.
 * @param {import('playwright-core').Page} page
 * @param {string} query
 * @returns {Promise<Timed>}
 */
async function timeInPage(page, query) {
  await page.getByRole('textbox', {name: 'Query'}).fill(query);
  return page.getByRole('button', {name: 'Run', exact: true}).evaluate(async (/** @type {HTMLElement} */ button) => {
    const start = performance.now();
    button.click();
    const drawn = () => document.querySelector('.sql[data-query=ready] ~ * [data-table=sql] table');
    do await new Promise(requestAnimationFrame);
    while (!drawn());
    const table = /** @type {HTMLTableElement} */ (drawn());
    const calls = [...table.querySelectorAll('th')].findIndex(({dataset}) => dataset.column === 'calls');
    return {milliseconds: performance.now() - start, rows: Number(table.ariaRowCount) - 1, calls: Number(table.tBodies[0].rows[0].cells[calls].title)};
  });
}

/**
 * Perfetto's engine alone, without drawing.
 * @param {import('playwright-core').Page} page
 * @param {string} query
 * @returns {Promise<Timed>}
 */
function timeInPerfetto(page, query) {
  return page.evaluate(async (query) => {
    const start = performance.now();
    const result = await /** @type {any} */ (window).app.trace.engine.query(query);
    return {milliseconds: performance.now() - start, rows: result.numRows(), calls: Number(result.iter({}).get('calls'))};
  }, query);
}

/** @param {(run: number) => Promise<Timed>} time */
async function firstAndLater(time) {
  const results = [];
  for (let run = 0; run <= Math.max(RUNS, 5); run++) results.push(await time(run));
  return {first: results[0], later: median(results.slice(1).map(({milliseconds}) => milliseconds))};
}

export default async function () {
  const {path, facts} = await grown('a100-ddp-nccl', MEGABYTES);
  const page = await withPage(async (page) => {
    const seconds = await timeToReady(page, path);
    await page.getByRole('tab', {name: 'SQL', exact: true}).click();
    return {seconds, ...(await firstAndLater((run) => timeInPage(page, ours(run))))};
  });
  const perfetto = await withPerfetto(path, async (page, seconds) => ({seconds, ...(await firstAndLater((run) => timeInPerfetto(page, theirs(run))))}));
  assert.deepEqual([page.first.rows, perfetto.first.rows], [facts.distinct_kernels, facts.distinct_kernels]);
  assert.equal(page.first.calls, perfetto.first.calls);

  /** @type {(measure: string, milliseconds: (result: typeof page) => number) => Record<string, string>} */
  const row = (measure, milliseconds) => ({
    [`${facts.launch_count.toLocaleString('en')} launches by name`]: measure,
    tracedrop: `${Math.round(milliseconds(page)).toLocaleString('en')} ms`,
    'Perfetto UI': `${Math.round(milliseconds(perfetto)).toLocaleString('en')} ms`,
    'Times as fast': (milliseconds(perfetto) / milliseconds(page)).toFixed(1),
  });
  return [
    row('a query', ({later}) => later),
    row('the first query', ({first}) => first.milliseconds),
    row('from the drop to its result', ({seconds, first}) => seconds * 1000 + first.milliseconds),
  ];
}
