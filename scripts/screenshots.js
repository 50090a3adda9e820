// Makes the pictures in docs/ from the built site and its samples: `node scripts/screenshots.js [NAME...]`.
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
 * Each picture's sample, and what is clicked in it.
 * @type {Record<string, {sample: string, clicks?: (string | RegExp)[], height?: number}>}
 */
const PICTURES = {
  overview: {sample: 'one-gpu'},
  timeline: {sample: 'four-ranks', clicks: ['Kernels', /^ncclDevKernel/, 'Slowest launch', 'Show on the timeline', 'Zoom out', 'Zoom out']},
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PICTURES);
const [server, browser] = [await serve('dist'), await launchChromium()];
try {
  for (const name of wanted) {
    const {sample, clicks = [], height = 860} = PICTURES[name];
    const page = await browser.newPage({viewport: {width: 1360, height}});
    await page.goto(`${server.origin}/`);
    await page.locator(`[data-sample="${sample}"]`).click();
    await settle(page);
    await follow(page, clicks);
    await page.mouse.move(0, 0);
    await page.screenshot({path: `docs/${name}.png`});
    await page.close();
  }
} finally {
  await browser.close();
  server.close();
}
