// Starts the system's Chromium, for the tests and the benchmarks.

import {chromium} from 'playwright-core';
import {findProgram} from './program.js';

export const launchChromium = () =>
  chromium.launch({executablePath: findProgram('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']), args: ['--disable-quic']});
