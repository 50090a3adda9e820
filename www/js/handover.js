// "Open in tracedrop": the widget hands its bytes to the page, which may not be able to fetch them itself.

/** @typedef {import('./sources.js').NamedBlob} NamedBlob */

/** The page has loaded by then, or never will. */
const PATIENCE_MS = 120_000;

/**
 * The page with the same addresses open, for a link that is copied.
 * @param {import('./types.js').Source[]} sources
 * @param {string | undefined} baseline
 */
export function pageFor(sources, baseline) {
  const page = new URL('index.html', import.meta.url);
  const absolute = (/** @type {string | URL} */ address) => new URL(address, document.baseURI).href;
  if (sources.every((source) => typeof source === 'string' || source instanceof URL)) {
    for (const source of sources) page.searchParams.append('url', absolute(source));
    if (baseline) page.searchParams.append('baseline', absolute(baseline));
  }
  return page.href;
}

/**
 * Takes over a click on any of the widget's links.
 * @param {MouseEvent} click
 * @param {NamedBlob[]} files
 * @param {NamedBlob[]} baseline
 */
export function handOver(click, files, baseline) {
  const link = /** @type {Element} */ (click.target).closest('a');
  if (!link?.href) return;
  const page = new URL(link.href);
  page.searchParams.set('handover', '1');
  const opened = window.open(page);
  // Where a frame may open no window, the link does what it can by itself.
  if (!opened) return;
  click.preventDefault();
  const asFiles = (/** @type {NamedBlob[]} */ blobs) => blobs.map(({root, path}) => new File([root], path));
  const answer = (/** @type {MessageEvent} */ {source, data}) => {
    if (source !== opened || data?.tracedrop !== 'ready') return;
    opened.postMessage({tracedrop: 'open', files: asFiles(files), baseline: asFiles(baseline)}, page.origin);
  };
  addEventListener('message', answer, {signal: AbortSignal.timeout(PATIENCE_MS)});
}
