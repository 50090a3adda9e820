// Puts spare cores to work on one large file: a helper unpacks it, or several read stretches of it.

/**
 * @typedef {import('./remote.js').Remote} Remote
 * @typedef {import('./station.js').Job} Job
 */

/** Below these, a helper costs more than it saves. */
const UNPACKED_FROM_BYTES = 2 << 20;
const SPLIT_FROM_BYTES = 16 << 20;

/** A shorter stretch costs too much to set up, and a longer one leaves the other workers idle at the end. */
const SHORTEST_STRETCH_BYTES = 4 << 20;
const LONGEST_STRETCH_BYTES = 32 << 20;
const STRETCHES_A_WORKER = 8;
/** The end of a file holds more than events, and is left to the worker that splices. */
const END_BYTES = 256 << 10;

/**
 * How many helpers a job could use.
 * @param {Job} job
 * @param {boolean} isFull whether it needs the full engine. The first reads PyTorch's traces, which alone can be split.
 */
export function helpersFor({sources: [{codecs, size}]}, isFull) {
  if (codecs.length > 0) return codecs.join() === 'Gzip' && size >= UNPACKED_FROM_BYTES ? 1 : 0;
  return isFull ? 0 : Math.floor(size / SPLIT_FROM_BYTES);
}

/**
 * @param {Remote} lead has begun the job, and will hold its parts
 * @param {Remote[]} helpers end with the job
 * @param {number} id
 * @param {Job} job
 * @returns {Promise<Uint8Array>} as the station's `read`
 */
export async function readHelped(lead, helpers, id, job) {
  for (const helper of helpers) helper.onProgress = lead.onProgress;
  try {
    return await (job.sources[0].codecs.length > 0 ? readUnpacked(lead, helpers[0], id, job) : readSplit(lead, helpers, id, job));
  } catch (error) {
    // It is in the middle of the job, and may be waiting for a helper that is lost.
    lead.stop(/** @type {Error} */ (error).message);
    throw lead.lost;
  } finally {
    for (const helper of helpers) helper.stop('it was closed');
  }
}

/**
 * @param {Remote} lead
 * @param {Remote} unpacker
 * @param {number} id
 * @param {Job} job
 */
function readUnpacked(lead, unpacker, id, job) {
  const {port1, port2} = new MessageChannel();
  const read = lead.call('read', id, job, port1);
  return Promise.race([read, unpacker.call('unpack', job.sources[0], port2).then(() => read)]);
}

/**
 * Each worker takes the next stretch when it is free, and the lead splices them in the file's order.
 * @param {Remote} lead
 * @param {Remote[]} helpers
 * @param {number} id
 * @param {Job} job
 */
async function readSplit(lead, helpers, id, job) {
  const [workers, [source]] = [[lead, ...helpers], job.sources];
  const even = Math.ceil(source.size / (workers.length * STRETCHES_A_WORKER));
  const [length, end] = [Math.min(Math.max(even, SHORTEST_STRETCH_BYTES), LONGEST_STRETCH_BYTES), source.size - END_BYTES];
  let next = 0;
  let spliced = Promise.resolve();
  const work = async (/** @type {Remote} */ worker) => {
    while (next < end) {
      const stretch = worker.call('readStretch', source, next, Math.min(length, end - next));
      next += length;
      spliced = Promise.all([stretch, spliced]).then(([bytes]) => bytes && lead.call('splice', bytes));
      await Promise.race([stretch, spliced]);
    }
  };
  await Promise.all(workers.map(work));
  await spliced;
  return lead.call('finish', id, job);
}
