// The examples in the docs, for the tests that run them.

import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {ROOT} from './harness.mjs';

/** The code block of a docs page that holds `text`, with `site` in place of the made-up host. */
export function example(page, text, site = '') {
  const blocks = [...readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^ *```\w*\n(.*?)^ *```/gms)].map(([, code]) => code);
  return blocks.find((code) => code.includes(text)).replaceAll('https://example.org/tracedrop', site);
}
