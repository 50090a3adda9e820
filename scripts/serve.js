// A static file server on loopback, for `./dev serve` and the tests.

import {createReadStream, statSync} from 'node:fs';
import {createServer} from 'node:http';
import {extname, join, normalize} from 'node:path';
import {fileURLToPath} from 'node:url';

/** @type {Record<string, string>} */
const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/**
 * @param {string} folder
 * @param {{port?: number, headers?: Record<string, string>}} options a port of 0 takes any that is free
 * @returns {Promise<{origin: string, close(): void}>}
 */
export function serve(folder, {port = 0, headers = {}} = {}) {
  const server = createServer((request, response) => {
    const path = new URLSearchParams(`=${request.url?.split('?')[0].replaceAll('+', '%2B')}`).get('') ?? '/';
    const file = join(folder, normalize(`/${path.replaceAll('\0', '')}`), path.endsWith('/') ? 'index.html' : '');
    const found = statSync(file, {throwIfNoEntry: false});
    if (!found?.isFile()) return response.writeHead(404, headers).end();
    const type = TYPES[extname(file)] ?? 'application/octet-stream';
    response.writeHead(200, {'content-type': type, 'content-length': found.size, ...headers});
    createReadStream(file).pipe(response);
  });
  return new Promise((resolve, reject) => {
    server.on('error', reject).listen(port, '127.0.0.1', () => {
      const {port} = /** @type {import('node:net').AddressInfo} */ (server.address());
      resolve({origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections()});
    });
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [folder, port, flag] = process.argv.slice(2);
  /** @type {Record<string, string>} */
  const headers = flag === '--cors' ? {'access-control-allow-origin': '*'} : {};
  const {origin} = await serve(folder, {port: Number(port), headers}).catch(() => serve(folder, {headers}));
  console.log(`tracedrop is at ${origin}/`);
}
