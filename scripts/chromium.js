// Starts the system's Chromium, for the tests and the benchmarks.

import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';
import {chromium} from 'playwright-core';

export function launchChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM to its program.');
  return chromium.launch({executablePath, args: ['--disable-quic']});
}
