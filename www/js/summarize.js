// `summarize` in a browser.

import {browser} from './browser.js';
import {blobOf, listOf} from './sources.js';

/** @type {import('./types.js').Summarize} */
export async function summarize(sources, {top, signal} = {}) {
  const files = await Promise.all(listOf(sources).map((source) => blobOf(source, {signal})));
  // Not at the top: the widget exports this function, and most dashboards never call it.
  const {digest} = await import('./digest.js');
  return JSON.parse(await digest(browser, files, {top, signal}));
}
