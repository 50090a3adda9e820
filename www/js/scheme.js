// Light or dark, for the widget: its `theme`, else the host's `color-scheme`, else the system's.

/**
 * A declared scheme is simply inherited. CSS cannot tell that there is none, so that is watched for here.
 * @param {HTMLElement} element
 * @param {HTMLElement} frame
 */
export function followScheme(element, frame) {
  function refresh() {
    const theme = element.getAttribute('theme')?.toLowerCase();
    const isDeclared = element.isConnected && getComputedStyle(element).colorScheme !== 'normal';
    frame.dataset.scheme = theme === 'light' || theme === 'dark' ? theme : isDeclared ? 'host' : 'system';
  }
  const observer = new MutationObserver(refresh);
  return {
    refresh,
    start() {
      refresh();
      // Dashboards switch their theme by a class or an attribute somewhere above.
      for (let /** @type {Element | null} */ above = element; above; above = above.parentElement) {
        observer.observe(above, {attributes: true});
      }
    },
    stop: () => observer.disconnect(),
  };
}
