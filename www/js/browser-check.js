// Tells the user of a browser that is too old why the page stays empty.
// It is a classic script in old syntax, since such a browser may not even parse the page's modules.

(function () {
  /** A module whose one function returns a 128-bit vector. */
  const SIMD_MODULE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11];

  function missingFeature() {
    if (typeof WebAssembly !== 'object') return 'WebAssembly, or has it turned off';
    if (!WebAssembly.validate(new Uint8Array(SIMD_MODULE))) return 'WebAssembly SIMD';
    // Every browser with this has the rest that the page needs.
    if (!CSS.supports('color', 'light-dark(red, blue)')) return 'the CSS function light-dark()';
    return '';
  }

  const missing = missingFeature();
  if (!missing) return;
  const alert = document.createElement('p');
  alert.setAttribute('role', 'alert');
  alert.textContent =
    'tracedrop cannot run in this browser, which lacks ' + missing + '. Use Chrome or Edge 123, Firefox 121 or Safari 17.5, or a later version.';
  document.body.appendChild(alert);
  document.documentElement.setAttribute('data-state', 'error');
  // The page's modules wait for the end of the document, so they never run.
  window.stop();
})();
