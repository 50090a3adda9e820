// The widget in a frame. It takes addresses from its own, or bytes from its parent, and tells the parent only that it is ready.

import './widget.js';

const widget = document.createElement('tracedrop-summary');
const query = new URLSearchParams(location.search);
for (const name of ['baseline', 'history', 'table', 'rows', 'theme']) {
  if (query.has(name)) widget.setAttribute(name, query.getAll(name).join(' '));
}
const mirrorState = () => (document.documentElement.dataset.state = widget.dataset.state);
new MutationObserver(mirrorState).observe(widget, {attributeFilter: ['data-state']});
document.body.append(widget);

/** The widget itself shows any failure. */
const show = (/** @type {import('./types.js').Source[]} */ sources) => widget.load(sources).catch(() => {});
if (query.has('url')) show(query.getAll('url'));

addEventListener('message', ({source, data}) => {
  const bytes = data?.tracedrop === 'load' ? data.bytes : data;
  // Never an address: a parent must not make the frame fetch with the frame's own credentials.
  const isBytes = bytes instanceof Blob || bytes instanceof ArrayBuffer || ArrayBuffer.isView(bytes);
  if (source !== parent || !isBytes) return;
  show([new File([/** @type {BlobPart} */ (bytes)], String(data.name ?? 'trace'))]);
});
if (parent !== window) parent.postMessage({tracedrop: 'ready'}, '*');
