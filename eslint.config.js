import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['dist/', 'target/', 'python/tracedrop/site/']},
  js.configs.recommended,
  // Tests and benchmarks run in Node, and hand functions to a browser.
  {languageOptions: {globals: {...globals.browser, ...globals.node}}},
];
