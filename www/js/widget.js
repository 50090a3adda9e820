// Defines <tracedrop-summary>.

import {browser} from './browser.js';
import {handOver, pageFor} from './handover.js';
import {followScheme} from './scheme.js';
import {blobOf, listOf} from './sources.js';
import init, {Card, Runs, styles} from './tracedrop-widget.js';

/** @type {import('./types.js').Summarize} */
export const summarize = async (...given) => (await import('./summarize.js')).summarize(...given);

/**
 * @typedef {import('./types.js').Source} Source
 * @typedef {import('./types.js').Summary} Summary
 * @typedef {{json: string, runs: Runs, isRaw: boolean, files: import('./sources.js').NamedBlob[]}} Loaded
 */

const ATTRIBUTES = ['src', 'baseline', 'history', 'table', 'rows', 'theme'];
const DEFAULT_ROWS = 5;

/** @type {Promise<CSSStyleSheet> | undefined} */
let started;

/** Loads the drawing code, once for all elements. */
function start() {
  started ??= browser
    .compile(new URL('tracedrop-widget_bg.wasm', import.meta.url))
    .then((module) => init({module_or_path: module}))
    .then(() => new CSSStyleSheet().replace(styles()));
  started.catch(() => (started = undefined));
  return started;
}

/**
 * A summary is drawn as it is. Only anything else takes the engine, and downloads it.
 * @param {Source[]} sources
 * @param {import('./pool.js').OpenOptions & {also?: string | null}} options
 * @returns {Promise<Loaded>}
 */
async function read(sources, options) {
  const [files] = await Promise.all([Promise.all(sources.map((source) => blobOf(source, options))), start()]);
  const isRaw = files.length !== 1 || !/^\s*\{\s*"(tracedrop|runs)"/.test(await files[0].root.slice(0, 256).text());
  const json = isRaw ? await (await import('./digest.js')).digest(browser, files, options) : await files[0].root.text();
  try {
    return {json, runs: new Runs(json), isRaw, files};
  } catch (error) {
    throw new Error(`${files[0].path}: ${/** @type {Error} */ (error).message}`, {cause: error});
  }
}

/**
 * @param {string} role
 * @param {string} text
 */
function note(role, text) {
  const paragraph = Object.assign(document.createElement('p'), {textContent: text});
  paragraph.setAttribute('role', role);
  paragraph.classList.toggle('muted', role === 'status');
  return paragraph;
}

/**
 * An address may hold commas, so only white space separates two. A comma just before that is dropped.
 * @param {string} list
 */
const addressesIn = (list) => list.split(/,*\s+/).filter(Boolean);

// A server that renders React imports this module too, and has no elements.
export class TracedropSummary extends (globalThis.HTMLElement ?? Object) {
  static observedAttributes = ATTRIBUTES;

  #frame = Object.assign(document.createElement('div'), {className: 'frame tracedrop'});
  /** @type {Source[] | undefined} what `load` was given, which stands in for `src` */
  #given;
  /** @type {Map<string, Promise<Loaded>>} by attribute and address, so that a change rereads only what it names */
  #reads = new Map();
  /** @type {Promise<Loaded> | undefined} */
  #announced;
  /** @type {Summary | null} */
  #summary = null;
  /** @type {Card | undefined} */
  #card;
  /** @type {Promise<Summary | null> | undefined} */
  #scheduled;
  #updates = 0;
  #reading = new AbortController();
  #scheme = followScheme(this, this.#frame);

  constructor() {
    super();
    this.attachShadow({mode: 'open'}).append(this.#frame);
  }

  get summary() {
    return this.#summary;
  }

  /** @param {Source | Iterable<Source>} sources */
  async load(sources) {
    this.#forgetSource(listOf(sources));
    const summary = await this.#schedule();
    if (!summary) throw new DOMException('Something else was loaded in its place.', 'AbortError');
    return summary;
  }

  connectedCallback() {
    // A framework may have set a property before the element was defined.
    for (const name of ATTRIBUTES.filter((name) => Object.hasOwn(this, name))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    this.#scheme.start();
    if (!this.#card) this.#schedule();
  }

  disconnectedCallback() {
    this.#scheme.stop();
    // What was drawn is let go, unless the element is only being moved.
    queueMicrotask(() => this.isConnected || this.#clear());
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} after
   */
  attributeChangedCallback(name, before, after) {
    if (name === 'theme') return this.#scheme.refresh();
    if (name === 'src') this.#forgetSource(undefined);
    if (name === 'src' || before !== after) this.#schedule();
  }

  /** @param {Source[] | undefined} given */
  #forgetSource(given) {
    this.#given = given;
    this.#reading.abort();
    this.#reading = new AbortController();
    this.#reads.clear();
  }

  /** Attributes that are set together make one update. */
  #schedule() {
    this.dataset.state = 'loading';
    this.#scheduled ??= Promise.resolve().then(() => {
      this.#scheduled = undefined;
      return this.#update(++this.#updates);
    });
    // Failures are shown in the element, and rethrown only to a caller of `load`.
    this.#scheduled.catch(() => {});
    return this.#scheduled;
  }

  /**
   * @param {string} key
   * @param {Source[]} sources
   * @param {(read: number, total: number) => void} [onProgress]
   */
  #read(key, sources, onProgress) {
    const options = {signal: this.#reading.signal, onProgress, also: this.getAttribute('table')};
    const reading = this.#reads.get(key) ?? read(sources, options);
    this.#reads.set(key, reading);
    return reading;
  }

  /**
   * @param {number} update
   * @returns {Promise<Summary | null>}
   */
  async #update(update) {
    const history = addressesIn(this.getAttribute('history') ?? '');
    const baselines = [this.getAttribute('baseline') ?? ''].filter(Boolean);
    const src = this.getAttribute('src') || history.at(-1);
    const sources = this.#given ?? (src ? [src] : undefined);
    const status = note('status', sources ? 'Loading…' : 'Nothing to show yet. Give the element a src, or its frame a url.');
    if (!this.#reads.has('src')) this.#show(status);
    start().then((sheet) => (/** @type {ShadowRoot} */ (this.shadowRoot).adoptedStyleSheets = [sheet]), () => {});
    const given = this.#given;
    /** Once a later update has begun, its result is this one's too, if it shows the same sources. */
    const isStale = () => update !== this.#updates || this.#scheduled !== undefined;
    const later = () => (given && given === this.#given ? this.#schedule() : null);
    if (!sources) {
      this.#summary = null;
      this.dataset.state = 'empty';
      return null;
    }
    try {
      const onProgress = (/** @type {number} */ read, /** @type {number} */ total) => {
        status.textContent = total ? `Loading… ${Math.round((read * 100) / total)}%` : 'Loading…';
      };
      const readEach = (/** @type {string} */ role, /** @type {string[]} */ addresses) =>
        Promise.allSettled(addresses.map((address) => this.#read(`${role} ${address}`, [address])));
      const [past, baseline] = [readEach('history', history), readEach('baseline', baselines)];
      const hasOwnSource = Boolean(given || this.getAttribute('src'));
      // Without a source of its own, it shows the latest of the history that can be read.
      const latest = hasOwnSource ? undefined : history.at((await past).findLastIndex(({status}) => status === 'fulfilled'));
      if (isStale()) return later();
      const shown = latest ? [latest] : sources;
      const first = this.#read(latest ? `history ${latest}` : 'src', shown, onProgress);
      const loaded = await this.#withTable(await first, shown);
      const [earlier, [before]] = [await past, await baseline];
      if (isStale()) return later();
      const page = pageFor(shown, before?.status === 'fulfilled' ? baselines[0] : undefined);
      const isInHistory = !given && history.includes(String(shown[0]));
      this.#draw(loaded, before, earlier, {page, extendsHistory: history.length > 0 && !isInHistory});
      this.#summary = JSON.parse(loaded.json);
      this.dataset.state = 'ready';
      if (this.#announced !== first) this.#emit('load', {summary: this.#summary});
      this.#announced = first;
      return this.#summary;
    } catch (error) {
      if (isStale()) return later();
      const {message} = /** @type {Error} */ (error);
      this.#show(note('alert', message));
      this.#summary = null;
      this.dataset.state = 'error';
      this.#emit('error', {message});
      throw error;
    }
  }

  /**
   * Summaries leave out the tables with a row for each event, so asking for one of those rereads a trace.
   * @param {Loaded} loaded
   * @param {Source[]} sources
   */
  #withTable(loaded, sources) {
    const table = this.getAttribute('table');
    const isMissing = table && loaded.isRaw && !loaded.json.includes(`{"name":${JSON.stringify(table)},"order"`);
    return isMissing ? this.#read(`table ${table}`, sources) : loaded;
  }

  /**
   * @param {Loaded} loaded
   * @param {PromiseSettledResult<Loaded> | undefined} baseline
   * @param {PromiseSettledResult<Loaded>[]} history
   * @param {{page: string, extendsHistory: boolean}} context
   */
  #draw(loaded, baseline, history, context) {
    const content = Object.assign(document.createElement('div'), {className: 'content'});
    this.#show(content);
    const card = (this.#card = new Card());
    /** @type {Loaded | undefined} */
    let compared;
    try {
      if (baseline?.status === 'rejected') throw baseline.reason;
      if (baseline) card.setBaseline(baseline.value.runs);
      compared = baseline?.value;
    } catch (error) {
      this.#frame.append(note('alert', `Not compared with the baseline: ${/** @type {Error} */ (error).message}`));
    }
    for (const read of history) {
      if (read.status === 'fulfilled') card.addHistory(read.value.runs);
      else this.#frame.append(note('alert', `Left out of the trend: ${read.reason.message}`));
    }
    content.addEventListener('click', (click) => handOver(click, loaded.files, compared?.files ?? []));
    const rows = Number.parseInt(this.getAttribute('rows') ?? '');
    const options = {table: this.getAttribute('table') || null, rows: rows >= 0 ? Math.min(rows, 10_000) : DEFAULT_ROWS, ...context};
    const onSelect = (/** @type {number} */ run, /** @type {string} */ table, /** @type {string} */ rows) =>
      this.#emit('select', {run, table, row: JSON.parse(rows)[0]});
    card.mount(content, loaded.runs, options, onSelect);
  }

  /** @param {HTMLElement[]} elements */
  #show(...elements) {
    this.#clear();
    this.#frame.replaceChildren(...elements);
  }

  #clear() {
    this.#card?.free();
    this.#card = undefined;
  }

  /**
   * @param {string} type
   * @param {object} detail
   */
  #emit(type, detail) {
    // As on an image, `load` and `error` do not bubble: a host's window would take them for its own.
    this.dispatchEvent(new CustomEvent(type, {detail, bubbles: type === 'select', composed: type === 'select'}));
  }
}

for (const name of ATTRIBUTES) {
  Object.defineProperty(TracedropSummary.prototype, name, {
    get() {
      return this.getAttribute(name);
    },
    set(value) {
      if (value === null || value === undefined) this.removeAttribute(name);
      else this.setAttribute(name, Array.isArray(value) ? value.join(' ') : value);
    },
  });
}

if (globalThis.customElements && !customElements.get('tracedrop-summary')) {
  customElements.define('tracedrop-summary', TracedropSummary);
}
