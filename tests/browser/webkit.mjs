// Drives WebKitGTK on a virtual display. It speaks only classic WebDriver, which is a few requests.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {createServer} from 'node:net';
import {setTimeout as pause} from 'node:timers/promises';

const ELEMENT_KEY = 'element-6066-11e4-a52e-4f735466cecf';
const PATIENCE_MS = 60_000;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const {port} = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function launchWebKit() {
  const screen = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1440x900x24', '-nolisten', 'tcp'], {stdio: ['ignore', 'pipe', 'ignore']});
  const [display] = await once(screen.stdout, 'data');
  const port = await freePort();
  const env = {...process.env, DISPLAY: `:${String(display).trim()}`, WEBKIT_DISABLE_COMPOSITING_MODE: '1'};
  const driver = spawn('WebKitWebDriver', [`--port=${port}`, '--host=127.0.0.1'], {env, stdio: 'ignore'});
  const stop = () => [driver, screen].forEach((child) => child.kill());

  async function request(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {method, body: JSON.stringify(body)});
    const {value} = await response.json();
    if (!response.ok) throw new Error(`${path} ${JSON.stringify(body)}: ${value.error} ${value.message}`);
    return value;
  }

  let sessionId;
  try {
    for (let tries = 0; tries < 300 && !(await request('GET', '/status').catch(() => {})); tries++) await pause(100);
    const timeouts = {implicit: PATIENCE_MS, script: PATIENCE_MS};
    ({sessionId} = await request('POST', '/session', {capabilities: {alwaysMatch: {timeouts}}}));
  } catch (error) {
    stop();
    throw error;
  }
  const post = (path, body = {}) => request('POST', `/session/${sessionId}${path}`, body);
  await post('/window/rect', {width: 1440, height: 900});

  /** Waits for an element, and gives its path. */
  const find = async (selector) => `/element/${(await post('/element', {using: 'css selector', value: selector}))[ELEMENT_KEY]}`;
  return {
    find,
    goto: (url) => post('/url', {url}),
    choose: async (selector, path) => post(`${await find(selector)}/value`, {text: path}),
    attribute: async (selector, name) => request('GET', `/session/${sessionId}${await find(selector)}/attribute/${name}`),
    evaluate: (run, ...args) => post('/execute/sync', {script: `return (${run})(...arguments)`, args}),
    async close() {
      await request('DELETE', `/session/${sessionId}`).finally(stop);
    },
  };
}
