// Spreads a drop's jobs over workers, and routes requests to the workers that hold a run's parts.

import {WorkerLost, WorkerClient} from './worker-client.js';

/**
 * @typedef {import('./worker-server.js').Job} Job
 * @typedef {{path: string, size: number, root: unknown}} Dropped
 * @typedef {{signal?: AbortSignal, onProgress?: (read: number, total: number) => void}} OpenOptions
 * @typedef {(path: string, totals: Uint8Array) => void} OnTotalsSoFar takes the `PartialTotals` of one file
 * @typedef {(client: WorkerClient, id: number, job: Job) => Promise<Uint8Array>} Read
 */

/** Each may hold its budget of columns, so more would cost more memory than they save time. */
const MAX_WORKERS = 4;
/** One to parse, and one for a second file or to unpack. */
const SPARE_WORKERS = 2;
/** Below this, a worker of its own for unpacking costs more than it saves. */
const PIPED_FROM_BYTES = 2 << 20;

/** A worker with the jobs that it has read. If it is lost, another takes its place and reads them again on demand. */
class PoolWorker {
  /** @type {Map<number, Job>} */
  jobs = new Map();
  isClosed = false;

  /**
   * @param {(isFull: boolean) => WorkerClient} spawn
   * @param {unknown[]} roots
   * @param {boolean} isFull
   */
  constructor(spawn, roots, isFull) {
    this.spawn = spawn;
    this.roots = roots;
    this.client = this.#start(isFull);
  }

  /** @param {boolean} isFull */
  #start(isFull) {
    const client = this.spawn(isFull);
    // A failure here shows in the next call too.
    client.call('mount', this.roots).catch(() => {});
    for (const [id, job] of this.jobs) client.call('adopt', id, job).catch(() => {});
    return client;
  }

  /** The worker, replaced first if it was lost. */
  get live() {
    if (this.client.lost && !this.isClosed) this.client = this.#start(this.client.isFull);
    return this.client;
  }

  close() {
    this.isClosed = true;
    this.client.stop('it was closed');
  }
}

/**
 * @param {PoolWorker} unpacker ends with the job
 * @param {WorkerClient} parser
 * @param {number} id
 * @param {Job} job
 */
async function readUnpackedBy(unpacker, parser, id, job) {
  const {port1, port2} = new MessageChannel();
  unpacker.live.onProgress = parser.onProgress;
  const parsed = parser.call('read', id, job, port1);
  const unpacked = unpacker.live.call('unpack', job.source, port2);
  // Else the parser would wait for ever.
  unpacked.catch((error) => unpacker.isClosed || parser.stop(error.message));
  return parsed.finally(() => unpacker.close());
}

export class Pool {
  #platform;
  /** @type {Map<number, PoolWorker>} by job */
  #workerByJob = new Map();
  #jobs = 0;
  /** @type {WorkerClient[]} */
  #spares = [];
  /** @type {PoolWorker | undefined} It holds no parts, so ending it stops a query and costs no run. */
  #sqlWorker;

  /** @param {import('./worker-client.js').Platform} platform */
  constructor(platform) {
    this.#platform = platform;
  }

  /** Starts workers now, so that the next drop does not wait for them. */
  warm() {
    while (this.#spares.length < SPARE_WORKERS) this.#spares.push(new WorkerClient(this.#platform, false));
  }

  #spawn = (/** @type {boolean} */ isFull) => {
    const spare = this.#spares.shift();
    const client = spare && !spare.lost ? spare : new WorkerClient(this.#platform, isFull);
    if (client.isFull !== isFull) client.start(isFull);
    client.buildInPool = (batch, jobs) => this.#build(batch, jobs);
    return client;
  };

  /**
   * Reads files into runs.
   * @param {Dropped[]} files
   * @param {OpenOptions & {onTotalsSoFar?: OnTotalsSoFar}} options
   * @returns {Promise<Uint8Array>} an `Opened`
   */
  async open(files, {signal, onProgress = () => {}, onTotalsSoFar = () => {}} = {}) {
    signal?.throwIfAborted();
    const roots = files.map(({root}) => root);
    const workers = [new PoolWorker(this.#spawn, roots, false)];
    const closeAll = () => workers.forEach((worker) => worker.close());
    signal?.addEventListener('abort', closeAll);
    try {
      const listing = files.map(({path, size}) => [path, size]);
      /** @type {import('./worker-server.js').Plan} */
      let plan = await workers[0].live.call('plan', listing);
      const isFull = plan.needsFullEngine;
      if (isFull) {
        workers[0].live.start(true);
        plan = await workers[0].live.call('plan', listing);
      }
      const {jobs, planned, unpacked} = plan;
      roots.push(...unpacked);
      const wanted = Math.max(1, Math.min(jobs.length, this.#platform.cores, MAX_WORKERS));
      while (workers.length < wanted) workers.push(new PoolWorker(this.#spawn, roots, isFull));

      const isLargeGzip = (/** @type {Job} */ {source: {codecs, size}}) => codecs.join() === 'Gzip' && size >= PIPED_FROM_BYTES;
      const hasCoresToSpare = 2 * jobs.length <= this.#platform.cores;
      /** @type {Read} */
      const read = async (client, id, job) => {
        // One worker's alone, or the numbers would jump between files.
        client.onTotalsSoFar = (totals) => client === workers[0].live && onTotalsSoFar(job.source.path, totals);
        if (!(hasCoresToSpare && isLargeGzip(job) && (await client.call('begin', job)))) return client.call('read', id, job);
        return readUnpackedBy(new PoolWorker(this.#spawn, roots, false), client, id, job);
      };
      const {results, losses} = await this.#read(jobs, workers, read, onProgress);
      const opened = await workers[0].live.call('groupIntoRuns', planned, results, losses);
      for (const worker of workers) {
        for (const id of worker.jobs.keys()) this.#workerByJob.set(id, worker);
        if (worker.jobs.size === 0) worker.close();
      }
      return opened;
    } catch (error) {
      closeAll();
      signal?.throwIfAborted();
      throw error instanceof WorkerLost ? new Error(`${files[0]?.path}: ${stopped(error)}`) : error;
    } finally {
      signal?.removeEventListener('abort', closeAll);
    }
  }

  /**
   * @param {Job[]} jobs
   * @param {PoolWorker[]} workers
   * @param {Read} readJob
   * @param {(read: number, total: number) => void} onProgress
   * @returns {Promise<{results: Uint8Array[], losses: string[][]}>} each job's outcome, or its path and a message where its worker was lost
   */
  async #read(jobs, workers, readJob, onProgress) {
    const queue = jobs.map((job) => ({job, id: this.#jobs++, size: job.size})).sort((a, b) => a.size - b.size);
    const total = queue.reduce((sum, {size}) => sum + size, 0);
    /** @type {Uint8Array[]} */
    const results = [];
    /** @type {string[][]} */
    const losses = [];
    let read = 0;
    const work = async (/** @type {PoolWorker} */ worker) => {
      for (let next; (next = queue.pop()); ) {
        const {job, id} = next;
        let unread = next.size;
        const advance = (/** @type {number} */ bytes) => {
          const step = Math.min(bytes, unread);
          unread -= step;
          onProgress((read += step), total);
        };
        const client = worker.live;
        client.onProgress = advance;
        try {
          results.push(await readJob(client, id, job));
          worker.jobs.set(id, job);
        } catch (error) {
          if (!(error instanceof WorkerLost) || worker.isClosed) throw error;
          losses.push([job.source.path, stopped(error)]);
        }
        advance(unread);
      }
    };
    await Promise.all(workers.map(work));
    return {results, losses};
  }

  /**
   * @param {Uint8Array} request a `Request`
   * @param {number} job that of the run's first part, whose worker merges the run's tables
   * @returns {Promise<Uint8Array>} a `Reply`
   */
  async ask(request, job) {
    return this.#workerOf(job).live.call('answer', request).catch(explainLoss);
  }

  /**
   * Like `ask`, for the rows of a SQL query. A worker with the full engine runs it, on tables that the others build.
   * @param {Uint8Array} request
   * @returns {Promise<Uint8Array>}
   */
  async query(request) {
    this.#sqlWorker ??= new PoolWorker(this.#spawn, [], true);
    const worker = this.#sqlWorker;
    try {
      return await worker.live.call('answer', request);
    } catch (error) {
      if (!(error instanceof WorkerLost)) throw error;
      const cause = worker.isClosed ? 'The query was cancelled.' : `The query stopped (${error.message}). The runs are unharmed.`;
      throw new Error(cause, {cause: error});
    }
  }

  cancelQuery() {
    this.#sqlWorker?.close();
    this.#sqlWorker = undefined;
  }

  /**
   * @param {Uint8Array} opened
   * @param {number} [top]
   * @param {string | null} [also]
   * @returns {Promise<string>} the summary document
   */
  async summarize(opened, top, also) {
    const [worker] = this.#workerByJob.values();
    return worker.live.call('summarize', opened, top, also).catch(explainLoss);
  }

  /**
   * Has each worker that holds one of the jobs build its results for a batch.
   * @param {Uint8Array} batch
   * @param {Uint32Array} jobs
   * @returns {Promise<Uint8Array[]>} in the order of the jobs
   */
  async #build(batch, jobs) {
    const workers = new Set([...jobs].map((job) => this.#workerOf(job)));
    return Promise.all([...workers].map((worker) => worker.live.call('build', batch))).catch(explainLoss);
  }

  /** @param {number} job */
  #workerOf(job) {
    const worker = this.#workerByJob.get(job);
    if (!worker) throw new Error('This run is closed.');
    return worker;
  }

  /**
   * Ends the workers that hold none of these jobs, which is the only way to give their memory back.
   * @param {Iterable<number>} jobs
   */
  keepOnly(jobs) {
    const needed = new Set([...jobs].map((job) => this.#workerByJob.get(job)));
    for (const [job, worker] of this.#workerByJob) {
      if (needed.has(worker)) continue;
      worker.close();
      this.#workerByJob.delete(job);
      // It may hold tables of the closed run.
      this.cancelQuery();
    }
  }
}

/** @param {WorkerLost} lost */
function stopped(lost) {
  const advice = 'Other runs are unharmed. Try again, or summarise it with the command line and open the summary here.';
  return `The worker that read it stopped (${lost.message}). ${advice}`;
}

/**
 * @param {Error} error
 * @returns {never}
 */
function explainLoss(error) {
  throw error instanceof WorkerLost ? new Error(stopped(error)) : error;
}
