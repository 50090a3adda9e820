// Every case of the corpus gives the same tables in the page as on the command line.

import assert from 'node:assert/strict';
import {execFile} from 'node:child_process';
import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {basename, dirname, join, relative} from 'node:path';
import {test} from 'node:test';
import {corpus, saved, screen, screens, settled, TRACEDROP, visit} from './harness.mjs';

const FAMILIES = ['clang-build', 'kokkos', 'nsight', 'perfetto', 'pytorch', 'rocprof', 'thread-trace', 'xla'];
/** Screens that have no table of their own. */
const VIEWS = ['timeline', 'flame', 'sql'];
const MAX_DIFFERENCES = 3;
const NOT_INPUT = /^(\.|expected|reference|source\.json|LICENSE|README|xprof$)/;

/** A case's folder `input`, or else the files of each of its folders: together, and each alone, since some repeat others. */
function dropsOf(folder) {
  if (existsSync(join(folder, 'input'))) return [{cwd: folder, names: ['input'], input: 'folder'}];
  const entries = readdirSync(folder, {withFileTypes: true}).filter(({name}) => !NOT_INPUT.test(name));
  const files = entries.filter((entry) => entry.isFile()).map(({name}) => name).sort();
  const groups = [...(files.length > 1 ? [files] : []), ...files.map((name) => [name])];
  const inner = entries.filter((entry) => entry.isDirectory()).map(({name}) => join(folder, name));
  const isCase = (path) => existsSync(join(path, 'expected.json'));
  return [...groups.map((names) => ({cwd: folder, names, input: 'files'})), ...inner.filter((path) => !isCase(path)).flatMap(dropsOf)];
}

/** Runs in the drop's folder, so that files have the names that the page knows them by. */
const commandLine = ({cwd, names}, ...args) =>
  new Promise((resolve) =>
    execFile(TRACEDROP, [...args, ...names], {cwd, maxBuffer: 1 << 30}, (error, stdout, stderr) => resolve({status: error?.code ?? 0, stdout, stderr})),
  );

/** Names the first difference, where assert would print megabytes. */
function assertSame(page, command, path) {
  if (!(page instanceof Object && command instanceof Object)) {
    return assert.ok(page === command, `${path} is ${JSON.stringify(page)?.slice(0, 300)} in the page, and ${JSON.stringify(command)?.slice(0, 300)} on the command line`);
  }
  for (const key of new Set([...Object.keys(page), ...Object.keys(command)])) assertSame(page[key], command[key], `${path}.${key}`);
}

/** Keeps the digits of numbers that a double would round. */
const parseExactly = (json) => JSON.parse(json.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]{15,})/g, (text, long) => (long ? `"${long}"` : text)));
const savedText = async (page, button) => readFileSync(await saved(page, button), 'utf8');

/** Compares the run that is shown: its summary, and the tables that summaries leave out. */
async function compareRun(page, drop, run, number) {
  const [shown] = parseExactly(await savedText(page, 'Save summary')).runs;
  assertSame(shown, run, run.name);
  const unsaved = (await screens(page)).filter((table) => !(table in run.tables) && !VIEWS.includes(table));
  for (const table of unsaved) {
    const expected = commandLine(drop, 'table', table, '--csv', '--run', `${number}`);
    await screen(page, table);
    await page.locator(`[role=tabpanel][aria-busy=false] .grid.main[data-table="${table}"]`).waitFor();
    assertSame((await savedText(page, 'CSV')).split('\n'), (await expected).stdout.split('\n'), `${run.name}: ${table}, line`);
  }
}

async function compare(page, drop) {
  const summary = commandLine(drop, 'summary', '--json');
  const paths = drop.names.map((name) => join(drop.cwd, name));
  await page.setInputFiles(`input#${drop.input}`, drop.input === 'folder' ? paths[0] : paths);
  const [state, {status, stdout, stderr}] = await Promise.all([settled(page), summary]);
  assert.equal(state, {0: 'ready', 2: 'error'}[status], stderr);
  if (state === 'error') return assert.equal(await page.locator('[role=alert] p').textContent(), stderr.replace(/^error: /, '').replace('docs/formats.md', "the manual's list of formats").trim());
  const {runs} = parseExactly(stdout);
  const links = page.getByRole('navigation', {name: 'Open runs'}).getByRole('link');
  assert.deepEqual(await links.allTextContents(), runs.map(({name}) => name));
  for (const [at, run] of runs.entries()) {
    if (at > 0) await links.nth(at).click();
    await page.locator('[role=tabpanel][aria-busy=false]').waitFor();
    await compareRun(page, drop, run, at + 1);
  }
}

async function closeRuns(page) {
  await page.evaluate(async () => {
    for (let close; (close = document.querySelector('.runs .run:last-of-type button')); await new Promise((drawn) => setTimeout(drawn))) close.click();
  });
}

for (const family of FAMILIES) {
  test(`the page and the command line agree on the ${family} corpus`, async (t) => {
    const folder = corpus(t, family);
    if (!folder) return;
    const cases = readdirSync(folder, {recursive: true}).filter((path) => basename(path) === 'expected.json');
    const drops = cases.sort().flatMap((path) => dropsOf(join(folder, dirname(path))));
    assert.ok(cases.length > 0 && drops.length >= cases.length);
    const [page, differences] = [await visit(t), []];
    for (const drop of drops) {
      // A difference may cost a timeout, and a fault in the page would repeat it in every drop.
      if (differences.length >= MAX_DIFFERENCES) break;
      await compare(page, drop).catch(({message}) => differences.push(`${relative(folder, drop.cwd)}: ${drop.names}: ${message}`));
      await closeRuns(page);
    }
    t.diagnostic(`${cases.length} cases in ${drops.length} drops`);
    assert.ok(differences.length === 0, differences.join('\n'));
  });
}
