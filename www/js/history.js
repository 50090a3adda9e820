// The browser's history, and the scroll position and focus of each of its entries.

/**
 * @typedef {{within: string, tag: string, label: string, nth: number}} Focus finds an element again once it is redrawn
 * @typedef {{top: number, focus: Focus | undefined}} Spot
 */

/** Safari refuses more than ten changes of the address a second. */
const SOON_MS = 150;
/** After this long, the reader has probably gone on by themselves. */
const PATIENCE_MS = 3000;
const SPOTS_KEY = 'tracedrop-spots';

/** @type {Map<number, Spot>} by entry */
const spots = new Map();
/** @type {number} */
let entry;
/** @type {Spot | undefined} where to return to once the screen is drawn */
let awaited;
/** @type {{fragment: string, timer: ReturnType<typeof setTimeout>} | undefined} */
let postponed;
/** Counts what the reader does, so that nothing is moved from under them. */
let inputs = 0;

/** @param {Element} element */
const labelOf = (element) => element.getAttribute('aria-label') ?? (element.matches('.grid') ? '' : element.textContent ?? '').slice(0, 200);

/** @param {Omit<Focus, 'nth'>} focus */
const alike = ({within, tag, label}) => [...document.querySelectorAll(`${within} ${tag}`)].filter((element) => labelOf(element) === label);

/** @returns {Spot} */
function currentSpot() {
  const element = document.activeElement;
  if (!element || element === document.body) return {top: scrollY, focus: undefined};
  const within = element.closest('[role=tabpanel] *') ? '[role=tabpanel]' : 'body';
  const focus = {within, tag: element.matches('.grid') ? '.grid' : element.localName, label: labelOf(element)};
  return {top: scrollY, focus: {...focus, nth: alike(focus).indexOf(element)}};
}

/** Numbers the current entry, unless it was visited before. */
function enter() {
  entry = history.state?.entry ?? Math.random();
  history.replaceState({entry}, '');
  awaited = spots.get(entry);
}

function flush() {
  if (postponed) navigate(postponed.fragment, 'replace');
}

/**
 * @param {string} fragment
 * @param {'push' | 'replace' | 'soon' | 'without-query'} how
 */
export function navigate(fragment, how) {
  if (how === 'soon') {
    postponed = {fragment, timer: postponed?.timer ?? setTimeout(flush, SOON_MS)};
    return;
  }
  if (how === 'push') flush();
  clearTimeout(postponed?.timer);
  postponed = undefined;
  const address = location.pathname + (how === 'without-query' ? '' : location.search) + (fragment === '#' ? '' : fragment);
  if (how === 'push') {
    spots.set(entry, currentSpot());
    history.pushState(null, '', address);
    enter();
  } else if (address !== location.pathname + location.search + location.hash) {
    history.replaceState({entry}, '', address);
  }
}

/**
 * Scrolls and focuses once nothing on the page is awaited any more.
 * @param {Spot} spot
 * @param {boolean} isReturn otherwise the focus is moved only where redrawing has lost it
 */
async function settleAt({top, focus}, isReturn) {
  const [start, inputsBefore] = [performance.now(), inputs];
  do {
    await new Promise(requestAnimationFrame);
    if (inputs !== inputsBefore) return;
    if (top >= 0) scrollTo(0, top);
    if (!isReturn && document.activeElement !== document.body) continue;
    const element = (focus && alike(focus)[focus.nth]) ?? (isReturn ? undefined : document.querySelector('[role=tabpanel]'));
    if (element instanceof HTMLElement) element.focus({preventScroll: true});
  } while (isReturn && document.querySelector('[aria-busy=true]') && performance.now() < start + PATIENCE_MS);
}

/**
 * Call it just before a screen replaces the last.
 * @param {boolean} isOtherScreen otherwise the same screen is drawn under other settings
 */
export function screenDrawn(isOtherScreen) {
  const now = currentSpot();
  if (awaited) settleAt(awaited, true);
  else if (isOtherScreen) settleAt({top: 0, focus: undefined}, false);
  else if (now.focus) settleAt({top: -1, focus: now.focus}, false);
  awaited = undefined;
}

export function wasReloaded() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  return navigation?.type === 'reload' || navigation?.type === 'back_forward';
}

export function startHistory() {
  history.scrollRestoration = 'manual';
  try {
    for (const [entry, spot] of JSON.parse(sessionStorage.getItem(SPOTS_KEY) ?? '[]')) spots.set(entry, spot);
    addEventListener('pagehide', () => sessionStorage.setItem(SPOTS_KEY, JSON.stringify([...spots.set(entry, currentSpot())])));
  } catch {
    // Without storage, a reload starts at the top.
  }
  enter();
  // A click on a link adds an entry, which must not take the postponed change of the one before.
  addEventListener('click', flush, {capture: true});
  for (const type of ['keydown', 'pointerdown', 'wheel']) addEventListener(type, () => inputs++, {capture: true, passive: true});
  addEventListener('popstate', () => {
    clearTimeout(postponed?.timer);
    postponed = undefined;
    spots.set(entry, currentSpot());
    enter();
    // Two entries of one screen, such as two slices of the timeline, are not drawn anew.
    requestAnimationFrame(() => document.querySelector('[role=tabpanel][aria-busy=false]') && awaited && screenDrawn(false));
  });
}
