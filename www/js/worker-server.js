// The inside of a worker, in a browser or in Node: runs the engine's calls over the files that its host can read.

// Dynamic for Firefox's sake: see worker-web.js.
const {receive, send} = await import('./gunzip-pipe.js');

/**
 * @typedef {{path: string, root: number, offset: number, size: number, codecs: string[]}} Source
 * @typedef {{source: Source, size: number, bytes: Uint8Array}} Job
 * @typedef {{needsFullEngine: boolean, jobs: Job[], planned: Uint8Array, unpacked: unknown[]}} Plan
 */

/**
 * @template Root
 * @typedef {object} Host
 * @property {(root: Root, offset: number, length: number) => Uint8Array} read
 * @property {(root: Root, source: Source) => AsyncIterable<Uint8Array>} [stream] reads ahead while a chunk is parsed
 * @property {(bytes: Uint8Array<ArrayBuffer>) => Root} hold makes a root that other workers can be sent
 * @property {(pieces: Root[]) => Root} join
 */

const PROGRESS_EVERY_MS = 100;
const TOTALS_EVERY_MS = 200;
/** Below this, setting up a stream costs more than reading ahead saves. */
const STREAMED_FROM_BYTES = 2 << 20;

/**
 * @template Root
 * @param {(message: unknown, transfer?: Transferable[]) => void} post
 * @param {Host<Root>} host
 * @returns {(call: {id: number, method: string, args: unknown[]}) => Promise<void>} the handler of messages
 */
export function serve(post, host) {
  /** @type {any} */
  let bindings;
  /** @type {any} */
  let engine;
  /** @type {Root[]} */
  let roots = [];
  /** @type {Root[]} */
  let pieces = [];
  /** @type {Map<number, {resolve(results: unknown): void, reject(error: Error): void}>} */
  const wantedBatches = new Map();
  let batches = 0;
  let unreported = 0;
  let reportedAt = 0;

  /** @param {Uint8Array} bytes */
  function counted(bytes) {
    unreported += bytes.length;
    if (performance.now() - reportedAt > PROGRESS_EVERY_MS) {
      post({progress: unreported});
      [unreported, reportedAt] = [0, performance.now()];
    }
    return bytes;
  }

  /** @param {Source} source */
  async function* chunksOf(source) {
    for await (const chunk of host.stream?.(roots[source.root], source) ?? []) yield counted(chunk);
  }

  /**
   * @param {Uint8Array} batch
   * @param {Uint32Array} jobs
   */
  function buildInPool(batch, jobs) {
    return new Promise((resolve, reject) => {
      wantedBatches.set(++batches, {resolve, reject});
      post({wanted: {id: batches, batch, jobs}});
    });
  }

  Object.assign(globalThis, {
    tracedropHost: {
      read: (/** @type {number} */ root, /** @type {number} */ offset, /** @type {number} */ length) =>
        counted(host.read(roots[root], offset, length)),
      keepPiece: (/** @type {Uint8Array} */ bytes) => pieces.push(host.hold(bytes.slice())),
      keepAll() {
        const kept = pieces;
        pieces = [];
        return roots.push(host.join(kept)) - 1;
      },
      panicked: (/** @type {string} */ message) => post({isFatal: true, error: message}),
    },
  });

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const methods = {
    async start(/** @type {string} */ glue, /** @type {WebAssembly.Module} */ module) {
      bindings = await import(glue);
      await bindings.default({module_or_path: module});
      engine = new bindings.Engine(buildInPool);
    },
    mount(/** @type {Root[]} */ given) {
      roots = given;
    },
    plan(/** @type {[string, number][]} */ files) {
      const given = roots.length;
      return {...engine.plan(files), unpacked: roots.slice(given)};
    },
    /** Says whether the job's bytes can be read ahead, by this worker or another. */
    begin: (/** @type {Job} */ job) => host.stream !== undefined && engine.begin(job.bytes),
    /** Takes a port if another worker unpacks the job. */
    async read(/** @type {number} */ id, /** @type {Job} */ job, /** @type {MessagePort | undefined} */ port) {
      const {source} = job;
      unreported = 0;
      let totalledAt = performance.now();
      const push = (/** @type {Uint8Array} */ bytes, /** @type {boolean} */ isUnpacked) => {
        const takesMore = engine.push(bytes, isUnpacked);
        if (performance.now() - totalledAt > TOTALS_EVERY_MS) {
          const totalsSoFar = engine.totalsSoFar();
          if (totalsSoFar) post({totalsSoFar});
          totalledAt = performance.now();
        }
        return takesMore;
      };
      if (port) {
        engine.noteDamage(await receive(port, (piece) => push(piece, true)));
      } else if (source.size >= STREAMED_FROM_BYTES && methods.begin(job)) {
        for await (const chunk of chunksOf(source)) if (!push(chunk, false)) break;
      }
      return engine.read(id, job.bytes);
    },
    unpack: (/** @type {Source} */ source, /** @type {MessagePort} */ port) => send(port, chunksOf(source), new bindings.Unpacker()),
    adopt: (/** @type {number} */ id, /** @type {Job} */ job) => engine.adopt(id, job.bytes),
    groupIntoRuns: (...args) => engine.groupIntoRuns(...args),
    answer: (...args) => engine.answer(...args),
    summarize: (...args) => engine.summarize(...args),
    build: (...args) => engine.build(...args),
    /** Takes the pool's answer to `buildInPool`. */
    settle(/** @type {number} */ id, /** @type {{results?: Uint8Array[], error?: string}} */ {results, error}) {
      const waiting = wantedBatches.get(id);
      wantedBatches.delete(id);
      if (results) waiting?.resolve(results);
      else waiting?.reject(new Error(error));
    },
  };

  return async ({id, method, args}) => {
    try {
      const result = await methods[method](...args);
      post({id, result}, result instanceof Uint8Array ? [/** @type {ArrayBuffer} */ (result.buffer)] : []);
    } catch (error) {
      // The engine's own errors are plain ones. After any other, its memory cannot be trusted.
      const isFatal = method === 'start' || /** @type {Error} */ (error).constructor !== Error;
      const isTrap = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
      post({id, isFatal, error: isTrap ? undefined : /** @type {Error} */ (error).message});
    }
  };
}
