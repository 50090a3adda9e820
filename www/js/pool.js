// Spreads a drop's jobs over workers, and routes requests to the workers that hold a run's parts.

import {Lost, Remote} from './remote.js';

/**
 * @typedef {import('./station.js').Job} Job
 * @typedef {{path: string, size: number, root: unknown}} Dropped
 * @typedef {{signal?: AbortSignal, onProgress?: (read: number, total: number) => void}} OpenOptions
 * @typedef {(remote: Remote, id: number, job: Job) => Promise<Uint8Array>} Read
 */

/** Each may hold its budget of columns, so more would cost more memory than they save time. */
const MOST_WORKERS = 4;
/** One to parse, and one for a second file or to unpack. */
const SPARE_WORKERS = 2;
/** Below this, a worker of its own for unpacking costs more than it saves. */
const RELAYED_FROM_BYTES = 2 << 20;

/** A worker with the jobs that it has read. If it is lost, another takes its place and reads them again on demand. */
class Holder {
  /** @type {Map<number, Job>} */
  jobs = new Map();
  isClosed = false;

  /**
   * @param {(isFull: boolean) => Remote} hire
   * @param {unknown[]} roots
   * @param {boolean} isFull
   */
  constructor(hire, roots, isFull) {
    this.hire = hire;
    this.roots = roots;
    this.remote = this.#staff(isFull);
  }

  /** @param {boolean} isFull */
  #staff(isFull) {
    const remote = this.hire(isFull);
    // A failure here shows in the next call too.
    remote.call('mount', this.roots).catch(() => {});
    for (const [id, job] of this.jobs) remote.call('adopt', id, job).catch(() => {});
    return remote;
  }

  /** The worker, replaced first if it was lost. */
  get live() {
    if (this.remote.lost && !this.isClosed) this.remote = this.#staff(this.remote.isFull);
    return this.remote;
  }

  close() {
    this.isClosed = true;
    this.remote.stop('it was closed');
  }
}

/** @param {Job} job */
const sizeOf = (job) => job.sources.reduce((sum, {size}) => sum + size, 0);

/**
 * @param {Holder} unpacker ends with the job
 * @param {Remote} parser
 * @param {number} id
 * @param {Job} job
 */
async function readUnpackedBy(unpacker, parser, id, job) {
  const {port1, port2} = new MessageChannel();
  unpacker.live.onProgress = parser.onProgress;
  const parsed = parser.call('read', id, job, port1);
  const unpacked = unpacker.live.call('unpack', job.sources[0], port2);
  // Else the parser would wait for ever.
  unpacked.catch((error) => unpacker.isClosed || parser.stop(error.message));
  return parsed.finally(() => unpacker.close());
}

export class Pool {
  #platform;
  /** @type {Map<number, Holder>} by job */
  #holders = new Map();
  #jobs = 0;
  /** @type {Remote[]} */
  #spares = [];

  /** @param {import('./remote.js').Platform} platform */
  constructor(platform) {
    this.#platform = platform;
  }

  /** Starts workers now, so that the next drop does not wait for them. */
  warm() {
    while (this.#spares.length < SPARE_WORKERS) this.#spares.push(new Remote(this.#platform, false));
  }

  #hire = (/** @type {boolean} */ isFull) => {
    const spare = this.#spares.shift();
    if (!spare || spare.lost) return new Remote(this.#platform, isFull);
    if (isFull) spare.start(true);
    return spare;
  };

  /**
   * Reads files into runs.
   * @param {Dropped[]} files
   * @param {OpenOptions} options
   * @returns {Promise<Uint8Array>} an `Opened`
   */
  async open(files, {signal, onProgress = () => {}} = {}) {
    signal?.throwIfAborted();
    const roots = files.map(({root}) => root);
    const crew = [new Holder(this.#hire, roots, false)];
    const dismiss = () => crew.forEach((holder) => holder.close());
    signal?.addEventListener('abort', dismiss);
    try {
      const listing = JSON.stringify(files.map(({path, size}) => [path, size]));
      let {planned, unpacked} = await crew[0].live.call('plan', listing);
      const isFull = JSON.parse(planned).needs_full_engine;
      if (isFull) {
        crew[0].live.start(true);
        ({planned, unpacked} = await crew[0].live.call('plan', listing));
      }
      roots.push(...unpacked);
      /** @type {Job[]} */
      const jobs = JSON.parse(planned).jobs;
      const wanted = Math.max(1, Math.min(jobs.length, this.#platform.cores, MOST_WORKERS));
      while (crew.length < wanted) crew.push(new Holder(this.#hire, roots, isFull));

      const isLargeGzip = (/** @type {Job} */ {sources: [{codecs, size}]}) => codecs.join() === 'Gzip' && size >= RELAYED_FROM_BYTES;
      const hasCoresToSpare = 2 * jobs.length <= this.#platform.cores;
      /** @type {Read} */
      const read = async (remote, id, job) => {
        if (!(hasCoresToSpare && isLargeGzip(job) && (await remote.call('begin', job)))) return remote.call('read', id, job);
        return readUnpackedBy(new Holder(this.#hire, roots, false), remote, id, job);
      };
      const {results, losses} = await this.#read(jobs, crew, read, onProgress);
      const opened = await crew[0].live.call('conclude', planned, results, JSON.stringify(losses));
      for (const holder of crew) {
        for (const id of holder.jobs.keys()) this.#holders.set(id, holder);
        if (holder.jobs.size === 0) holder.close();
      }
      return opened;
    } catch (error) {
      dismiss();
      signal?.throwIfAborted();
      throw error instanceof Lost ? new Error(`${files[0]?.path}: ${stopped(error)}`) : error;
    } finally {
      signal?.removeEventListener('abort', dismiss);
    }
  }

  /**
   * @param {Job[]} jobs
   * @param {Holder[]} crew
   * @param {Read} readJob
   * @param {(read: number, total: number) => void} onProgress
   * @returns {Promise<{results: Uint8Array[], losses: object[]}>} each job's outcome, or a refusal where its worker was lost
   */
  async #read(jobs, crew, readJob, onProgress) {
    const queue = jobs.map((job) => ({job, id: this.#jobs++, size: sizeOf(job)})).sort((a, b) => a.size - b.size);
    const total = queue.reduce((sum, {size}) => sum + size, 0);
    /** @type {Uint8Array[]} */
    const results = [];
    /** @type {object[]} */
    const losses = [];
    let read = 0;
    const work = async (/** @type {Holder} */ holder) => {
      for (let next; (next = queue.pop()); ) {
        const {job, id} = next;
        let unread = next.size;
        const advance = (/** @type {number} */ bytes) => {
          const step = Math.min(bytes, unread);
          unread -= step;
          onProgress((read += step), total);
        };
        const remote = holder.live;
        remote.onProgress = advance;
        try {
          results.push(await readJob(remote, id, job));
          holder.jobs.set(id, job);
        } catch (error) {
          if (!(error instanceof Lost) || holder.isClosed) throw error;
          losses.push({file: job.sources[0].path, message: stopped(error), unrelated: false});
        }
        advance(unread);
      }
    };
    await Promise.all(crew.map(work));
    return {results, losses};
  }

  /**
   * @param {Uint8Array} request a `Request`
   * @param {number} job that of the run's first part, whose worker merges the run's tables
   * @returns {Promise<Uint8Array>} a `Reply`
   */
  async ask(request, job) {
    try {
      const lead = this.#holderOf(job).live;
      for (;;) {
        const {reply, needs, jobs} = await lead.call('answer', request);
        if (reply !== undefined) return reply;
        await Promise.all(needs.map((/** @type {Uint8Array} */ need) => this.#supply(lead, need, jobs)));
      }
    } catch (error) {
      throw error instanceof Lost ? new Error(stopped(error)) : error;
    }
  }

  /**
   * @param {Uint8Array} opened
   * @param {number} [top]
   * @param {string | null} [also]
   * @returns {Promise<string>} the summary document
   */
  async summarize(opened, top, also) {
    const [[job, holder]] = this.#holders;
    const request = await holder.live.call('summaryRequest', opened, top, also);
    return holder.live.call('textOf', await this.ask(request, job));
  }

  /**
   * @param {Remote} lead
   * @param {Uint8Array} need
   * @param {Uint32Array} jobs
   */
  async #supply(lead, need, jobs) {
    const holders = [...new Set([...jobs].map((job) => this.#holderOf(job)))];
    await lead.call('supply', need, await Promise.all(holders.map((holder) => holder.live.call('share', need))));
  }

  /** @param {number} job */
  #holderOf(job) {
    const holder = this.#holders.get(job);
    if (!holder) throw new Error('This run is closed.');
    return holder;
  }

  /**
   * Ends the workers that hold none of these jobs, which is the only way to give their memory back.
   * @param {Iterable<number>} jobs
   */
  keepOnly(jobs) {
    const needed = new Set([...jobs].map((job) => this.#holders.get(job)));
    for (const [job, holder] of this.#holders) {
      if (needed.has(holder)) continue;
      holder.close();
      this.#holders.delete(job);
    }
  }
}

/** @param {Lost} lost */
function stopped(lost) {
  const advice = 'Other runs are unharmed. Try again, or summarise it with the command line and open the summary here.';
  return `The worker that read it stopped (${lost.message}). ${advice}`;
}
