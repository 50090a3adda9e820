// Draws <tracedrop-summary> in a notebook. No address reaches the kernel's files, so they become blobs here.

/** @typedef {{get(name: string): any}} Model */

const WASM = 'tracedrop-widget_bg.wasm';
const ROWS = 10;

/**
 * @param {BlobPart} content
 * @param {string} type
 */
const addressOf = (content, type) => URL.createObjectURL(new Blob([content], {type}));

/**
 * Imports the widget, with each of its relative addresses replaced by that of a blob.
 * @param {Model} model
 */
function defineElement(model) {
  /** @type {Record<string, string>} */
  const scripts = model.get('scripts');
  const wasm = addressOf(model.get('wasm'), 'application/wasm');
  /** @type {Record<string, string>} */
  const linked = {};

  /** @type {(name: string) => string} */
  function link(name) {
    const withImports = scripts[name].replace(/\bfrom ['"]\.\/([\w.-]+)['"]/g, (_, imported) => `from '${link(imported)}'`);
    // Nothing can be relative to a blob. With this base the widget also offers no link to the full page.
    const source = withImports.replaceAll(WASM, wasm).replaceAll('import.meta.url', "'https://tracedrop.invalid/'");
    linked[name] ??= addressOf(source, 'text/javascript');
    return linked[name];
  }
  return import(link('widget.js'));
}

/** JupyterLab's and VS Code's themes do not follow the system's. */
function theme() {
  const {jpThemeLight, vscodeThemeKind} = document.body.dataset;
  if (jpThemeLight) return jpThemeLight === 'true' ? 'light' : 'dark';
  if (vscodeThemeKind) return vscodeThemeKind.includes('light') ? 'light' : 'dark';
  return undefined;
}

/** @param {{model: Model, el: HTMLElement}} view */
async function render({model, el}) {
  if (!customElements.get('tracedrop-summary')) await defineElement(model);
  const element = /** @type {any} */ (document.createElement('tracedrop-summary'));
  const baseline = model.get('baseline') ? addressOf(model.get('baseline'), 'application/json') : undefined;
  Object.assign(element, {rows: ROWS, theme: theme(), baseline});
  el.append(element);
  // The element shows a failure itself.
  element.load(new File([model.get('summary')], 'summary.json')).catch(() => {});
  return () => baseline && URL.revokeObjectURL(baseline);
}

export default {render};
