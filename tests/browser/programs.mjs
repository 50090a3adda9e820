// Programs that run beside a test: `tracedrop open`, and the Python tools that ./dev installs.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {homedir} from 'node:os';
import {join} from 'node:path';
import {createInterface} from 'node:readline';

export const PYTHON_TOOLS = join(process.env.TRACEDROP_CACHE ?? join(homedir(), '.cache/tracedrop'), 'python/bin');

/** Starts a server that ends with the test, and gives the first address on loopback that it prints to `stream`. */
export async function addressFrom(t, program, args, {stream = 'stdout', ...options} = {}) {
  const server = spawn(program, args, options);
  const ended = once(server, 'exit');
  t.after(async () => {
    server.kill();
    await ended;
  });
  let printed = '';
  server.stderr.on('data', (chunk) => (printed += chunk));
  for await (const line of createInterface(server[stream])) {
    const address = /http:\/\/127\.0\.0\.1:\S+/.exec(line)?.[0];
    if (address) {
      // Else it would block once the pipe is full.
      setImmediate(() => server[stream].resume());
      return address;
    }
  }
  throw new Error(`${program} printed no address: ${printed}`);
}
