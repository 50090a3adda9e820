// A Perfetto trace of 200,000 launches with counters: the time to open it beside Perfetto's, and to sort it.

import {statSync} from 'node:fs';
import {RUNS, cached, generate, load, median, timeToReady, withPage} from './harness.mjs';

const LAUNCHES = 200_000;

/**
 * Runs in the page. Clicks a column's header, and gives the milliseconds until the sorted rows have been drawn.
 * @param {Element} header
 * @returns {Promise<number>}
 */
async function timeSort(header) {
  const {column} = /** @type {HTMLElement} */ (header).dataset;
  const sorted = () => document.querySelector(`.grid.main[aria-busy=false] th[data-column="${column}"]`)?.ariaSort;
  const [before, start] = [sorted(), performance.now()];
  header.querySelector('button')?.click();
  while (!sorted() || sorted() === before) await new Promise(requestAnimationFrame);
  await new Promise((drawn) => setTimeout(drawn));
  return performance.now() - start;
}

/** @returns {Promise<import('./harness.mjs').Rows>} */
export default async function () {
  const {path} = await cached(`launches-${LAUNCHES}.pftrace`, (file) => void generate('make_pftrace.py', `${LAUNCHES}`, file));
  const [ours, theirs] = [await load('tracedrop', path), await load('perfetto', path)];
  if (Number(ours.details.launches) !== LAUNCHES) throw new Error(`${ours.details.launches} launches were read`);
  const {tabSeconds, sorts} = await withPage(async (page) => {
    await timeToReady(page, path);
    await page.getByRole('tab', {name: 'Kernels'}).click();
    await page.locator('[data-table=kernels] tbody tr').first().waitFor();
    const start = performance.now();
    await page.getByRole('link', {name: 'Launches', exact: true}).click();
    await page.locator('[data-table=launches] tbody tr').first().waitFor();
    const tabSeconds = (performance.now() - start) / 1000;
    const sorts = [];
    for (const header of await page.locator('.grid.main th').all()) {
      const times = [];
      for (let run = 0; run < RUNS; run++) times.push(await header.evaluate(timeSort));
      sorts.push({column: await header.innerText(), ms: median(times)});
    }
    return {tabSeconds, sorts};
  });
  const slowest = sorts.reduce((a, b) => (a.ms > b.ms ? a : b));
  const megabytes = Math.round(statSync(path).size / 1e6);
  return [
    {
      Measure: `${LAUNCHES.toLocaleString('en')} launches (${megabytes} MB), until ready`,
      tracedrop: `${ours.seconds.toFixed(2)} s`,
      'Perfetto UI': `${theirs.seconds.toFixed(1)} s`,
      Ratio: `${(theirs.seconds / ours.seconds).toFixed(1)}×`,
    },
    {Measure: 'memory added', tracedrop: `${ours.mib} MiB`, 'Perfetto UI': `${theirs.mib} MiB`},
    {Measure: 'opening the launch table and its chart', tracedrop: `${tabSeconds.toFixed(2)} s`},
    {Measure: `sorting by the slowest of ${sorts.length} columns (${slowest.column})`, tracedrop: `${Math.round(slowest.ms)} ms`},
  ];
}
