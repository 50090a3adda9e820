// A worker thread in Node, whose roots are paths or bytes.

import {closeSync, openSync, readSync} from 'node:fs';
import {parentPort} from 'node:worker_threads';
import {serve} from './worker-server.js';

const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

const handle = serve((message) => port.postMessage(message), {
  read(/** @type {string | Uint8Array} */ root, offset, length) {
    if (typeof root !== 'string') return root.subarray(offset, offset + length);
    const [file, bytes] = [openSync(root, 'r'), new Uint8Array(length)];
    try {
      return bytes.subarray(0, readSync(file, bytes, 0, length, offset));
    } finally {
      closeSync(file);
    }
  },
  hold: (bytes) => bytes,
  join: (pieces) => Buffer.concat(/** @type {Uint8Array[]} */ (pieces)),
});

port.on('message', handle);
