// Makes the pictures in docs/ from the built site and its samples: `node scripts/screenshots.js [NAME...]`.
import {trainingTrace} from '../www/js/samples.js';
import {launchChromium} from './chromium.js';
import {serve} from './serve.js';

/** @typedef {import('playwright-core').Page} Page */

/** @param {Page} page */
async function settle(page) {
  await page.locator('html[data-state=ready]').waitFor();
  // A link takes effect in a later task than its click.
  await page.waitForTimeout(200);
  await page.locator('[aria-busy=true]').first().waitFor({state: 'detached'});
}

/**
 * Clicks tabs, links and buttons by their text, one after another.
 * @param {Page} page
 * @param {(string | RegExp)[]} labels
 */
async function follow(page, labels) {
  for (const label of labels) {
    await page.locator('main').getByText(label, {exact: true}).and(page.locator('a, button, button > span, summary')).first().click();
    await settle(page);
  }
}

/**
 * Opens a sample, and clicks on from it.
 * @param {string} name
 * @param {(string | RegExp)[]} labels
 */
const sample = (name, ...labels) => async (/** @type {Page} */ page) => {
  await page.locator(`[data-sample="${name}"]`).click();
  await settle(page);
  await follow(page, labels);
};

/** @param {Page} page */
async function comparison(page) {
  for (const [input, name, slowdown] of /** @type {const} */ ([['files', 'pull-request.json', 1.2], ['baseline-files', 'main.json', 1]])) {
    await page.setInputFiles(`input#${input}`, {name, mimeType: 'application/json', buffer: Buffer.from(trainingTrace({slowdown}))});
    await settle(page);
  }
}

/** @param {Page} page */
async function dashboard(page) {
  await page.goto(new URL('example/', page.url()).href);
  await page.waitForFunction(() => !document.querySelector('tracedrop-summary:not([data-state=ready])'));
}

/** @type {Record<string, {show: (page: Page) => Promise<void>, height?: number}>} */
const PICTURES = {
  overview: {show: sample('one-gpu')},
  timeline: {show: sample('four-ranks', 'Kernels', /^ncclDevKernel/, 'Slowest launch', 'Show on the timeline', 'Zoom out', 'Zoom out')},
  idle: {show: sample('one-gpu', 'Host'), height: 520},
  build: {show: sample('build')},
  comparison: {show: comparison},
  dashboard: {show: dashboard},
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PICTURES);
const [server, browser] = [await serve('dist'), await launchChromium()];
try {
  for (const name of wanted) {
    const {show, height = 860} = PICTURES[name];
    const page = await browser.newPage({viewport: {width: 1360, height}});
    await page.goto(`${server.origin}/`);
    await show(page);
    await page.mouse.move(0, 0);
    await page.screenshot({path: `docs/${name}.png`});
    await page.close();
  }
} finally {
  await browser.close();
  server.close();
}
