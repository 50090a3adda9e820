// `summarize` in a browser.

import {browser} from './browser.js';
import {digest} from './digest.js';
import {blobOf, listOf} from './sources.js';

/** @type {import('./types.js').Summarize} */
export async function summarize(sources, {top, signal} = {}) {
  const files = await Promise.all(listOf(sources).map((source) => blobOf(source, {signal})));
  return JSON.parse(await digest(browser, files, {top, signal}));
}
