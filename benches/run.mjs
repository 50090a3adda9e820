// Runs the benchmarks that are named, or all, and prints a Markdown table for each.

import {existsSync, readdirSync} from 'node:fs';
import {availableParallelism, cpus} from 'node:os';
import {SHARED} from './harness.mjs';

const modules = readdirSync(import.meta.dirname).filter((file) => file.endsWith('.mjs'));
const all = modules.map((file) => file.slice(0, -'.mjs'.length)).filter((name) => !['harness', 'run'].includes(name));
const named = process.argv.slice(2);
if (named.some((name) => !all.includes(name)) || !existsSync(SHARED)) {
  console.error(`The benchmarks are ${all.join(', ')}. They need the corpus and its tools in ../shared.`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0].model}`);
for (const name of named.length > 0 ? named : all) {
  /** @type {import('./harness.mjs').Rows} */
  const rows = await (await import(`./${name}.mjs`)).default();
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const lines = [headings, headings.map(() => '---'), ...rows.map((row) => headings.map((heading) => row[heading] ?? ''))];
  console.log(`\n### ${name}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
