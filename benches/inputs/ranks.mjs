// The ranks of a job, each a copy of one real trace under its own rank.

import {mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gzipSync} from 'node:zlib';

/**
 * Only the start of each file differs. That is a gzip member of its own, so the rest is compressed only once.
 * @param {string} trace a plain PyTorch trace
 * @param {string} folder
 * @param {number} ranks
 */
export function writeRanks(trace, folder, ranks) {
  const text = readFileSync(trace, 'latin1');
  const eventsStart = text.indexOf('"traceEvents"');
  const head = text.slice(0, eventsStart).replace(/"distributedInfo"/, '"originalInfo"').replace(/"rank"/g, '"originalRank"');
  const events = gzipSync(Buffer.from(text.slice(eventsStart), 'latin1'));
  mkdirSync(folder, {recursive: true});
  for (let rank = 0; rank < ranks; rank++) {
    const ownHead = head.replace('{', `{"distributedInfo": {"backend": "nccl", "rank": ${rank}, "world_size": ${ranks}},`);
    writeFileSync(join(folder, `rank-${rank}.json.gz`), Buffer.concat([gzipSync(Buffer.from(ownHead, 'latin1')), events]));
  }
}
