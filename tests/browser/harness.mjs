// What the browser tests share: Chromium, a server for dist/, scratch files and the corpus.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join} from 'node:path';
import {after, before} from 'node:test';
import {launchChromium} from '../../scripts/chromium.js';
import {serve} from '../../scripts/serve.js';

export const ROOT = join(import.meta.dirname, '../..');
export const DIST = join(ROOT, 'dist');
/** The command line that `cargo test` builds. */
export const TRACEDROP = process.env.TRACEDROP ?? join(ROOT, 'target/debug/tracedrop');

/** The policy that the docs state. Every test of the page runs under it. */
export const POLICY = /^Content-Security-Policy: (.*)$/m.exec(readFileSync(join(ROOT, 'docs/hosting.md'), 'utf8'))[1];

export const scratch = mkdtempSync(join(tmpdir(), 'tracedrop-'));
/** Set before the first test: `browser`, and the `origin` of dist/. */
export const site = {};

before(async () => {
  Object.assign(site, await serve(DIST, {headers: {'content-security-policy': POLICY}}));
  site.browser = await launchChromium();
});

after(async () => {
  await site.browser.close();
  site.close();
  rmSync(scratch, {recursive: true});
});

/** Writes a scratch file, and gives its path. */
export function write(name, bytes) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), {recursive: true});
  writeFileSync(path, bytes);
  return path;
}

/** A path in the corpus beside the checkout. Without the corpus the test is skipped, which is an error in CI. */
export function corpus(t, path) {
  const folder = join(ROOT, '../shared/corpus');
  if (existsSync(folder)) return join(folder, path);
  assert.ok(!process.env.CI, 'CI needs the corpus in ../shared');
  t.skip('there is no corpus');
  return undefined;
}

/** Runs the command line, and gives its standard output. */
export function tracedrop(...args) {
  return execFileSync(TRACEDROP, args, {encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'], maxBuffer: 1 << 30});
}

/**
 * Opens a page. The test fails if the page throws, breaks the security policy, or asks any origin but `origins`.
 * `page.requested` lists what it asked for.
 */
export async function visit(t, url = `${site.origin}/`, {origins = [new URL(url).origin], ...options} = {}) {
  const context = await site.browser.newContext({viewport: {width: 1440, height: 900}, ...options});
  const page = await context.newPage();
  const faults = [];
  page.requested = [];
  context.on('request', (request) => page.requested.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => /Content.Security.Policy|panicked/i.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
    assert.deepEqual(page.requested.filter((url) => !origins.includes(new URL(url).origin)), []);
  });
  await page.goto(url);
  return page;
}

/** Waits until the page is `ready` or in `error`, and says which. */
export async function settled(page) {
  return page.locator('html[data-state=ready], html[data-state=error]').getAttribute('data-state');
}

/** Gives the page files, or with `input: 'folder'` a folder, and waits for the state that should follow. */
export async function give(page, paths, {input = 'files', expect = 'ready'} = {}) {
  await page.setInputFiles(`input#${input}`, paths);
  const state = await settled(page);
  assert.equal(state, expect, (await page.locator('[role=alert]').allInnerTexts()).join());
}

/** Opens a fresh page on files or a folder. */
export async function opened(t, paths, options) {
  const page = await visit(t);
  await give(page, paths, options);
  return page;
}

/** The exact headline totals under a page or an element, by id. */
export async function totals(within) {
  const pairs = await within.locator('[data-total]').evaluateAll((all) => all.map(({dataset}) => [dataset.total, Number(dataset.value)]));
  return Object.fromEntries(pairs);
}

/** The rows of a table that are on screen, as exact values by column id. */
export async function rows(within, table) {
  const sheet = within.locator(`[data-table="${table}"]:not([aria-busy=true]) .sheet`).first();
  return sheet.evaluate((sheet) => {
    const ids = [...sheet.querySelectorAll('th')].map(({dataset}) => dataset.column);
    return [...sheet.tBodies[0].rows].map((row) => Object.fromEntries([...row.cells].map(({title}, at) => [ids[at], title])));
  });
}

/** Waits until nothing on the page is awaited any more. */
export const drawn = (page) => page.locator('[aria-busy=true]').first().waitFor({state: 'detached'});

/** Clicks the tab that holds a table or view, and then that screen's own link. */
export async function screen(page, id) {
  await page.locator(`[role=tab][data-tables~="${id}"]`).click();
  await page.locator(`[role=tab][data-tables~="${id}"][aria-selected=true]`).waitFor();
  const link = page.locator(`.under-tabs [data-screen="${id}"]`);
  if (await link.count()) await link.click();
}

/** The ids of the tables and views that the open run has. */
export async function screens(page) {
  const lists = await page.getByRole('tab').evaluateAll((tabs) => tabs.map(({dataset}) => dataset.tables));
  return lists.flatMap((ids) => ids.split(' ')).filter(Boolean);
}

/** Goes to a table, which must have this title. */
export async function tab(page, title, table) {
  await screen(page, table);
  await page.locator(`.grid.main[data-table="${table}"] .sheet[aria-label="${title}"]`).waitFor();
}

/** Opens a menu by the label of its button, and gives it. */
export async function menu(page, label) {
  const found = page.locator('.dropdown', {has: page.locator(`summary:text-is("${label}")`)}).first();
  if ((await found.getAttribute('open')) === null) await found.locator('summary').click();
  return found;
}

/** Clicks a button of the Save menu, and gives the path of the file that it saves. */
export async function saved(page, button) {
  const entry = (await menu(page, 'Save')).getByRole('button', {name: button, exact: true}).first();
  const [download] = await Promise.all([page.waitForEvent('download'), entry.click()]);
const path = join(mkdtempSync(join(scratch, 'saved-')), download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** Asked of the page, since `page.url()` hears of a change only some time after it. */
export const address = (page) => page.evaluate(() => location.href);

/** One parameter of the address's fragment. */
export const parameter = async (page, name) => new URLSearchParams(new URL(await address(page)).hash.slice(1)).get(name);
