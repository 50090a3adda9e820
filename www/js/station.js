// The inside of a worker, in a browser or in Node: runs the engine's calls over the files that its host can read.

// Dynamic for Firefox's sake: see worker-web.js.
const {receive, send} = await import('./relay.js');

/**
 * @typedef {{path: string, root: number, offset: number, size: number, codecs: string[]}} Source
 * @typedef {{sources: Source[]}} Job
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
  let panic = '';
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
      panicked: (/** @type {string} */ message) => (panic = message),
    },
  });

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const methods = {
    async start(/** @type {string} */ glue, /** @type {WebAssembly.Module} */ module) {
      bindings = await import(glue);
      await bindings.default({module_or_path: module});
      engine = new bindings.Engine();
    },
    mount(/** @type {Root[]} */ given) {
      roots = given;
    },
    plan(/** @type {string} */ files) {
      const given = roots.length;
      return {planned: engine.plan(files), unpacked: roots.slice(given)};
    },
    /** Says whether the job's bytes can be read ahead, by this worker or another. */
    begin: (/** @type {Job} */ job) => host.stream !== undefined && engine.begin(JSON.stringify(job)),
    /** Takes a port if another worker unpacks the job. */
    async read(/** @type {number} */ id, /** @type {Job} */ job, /** @type {MessagePort | undefined} */ port) {
      const [source] = job.sources;
      unreported = 0;
      if (port) {
        engine.noteDamage(await receive(port, (piece) => engine.push(piece, true)));
      } else if (source.size >= STREAMED_FROM_BYTES && methods.begin(job)) {
        for await (const chunk of chunksOf(source)) if (!engine.push(chunk, false)) break;
      }
      return engine.read(id, JSON.stringify(job));
    },
    unpack: (/** @type {Source} */ source, /** @type {MessagePort} */ port) => send(port, chunksOf(source), new bindings.Unpacker()),
    adopt: (/** @type {number} */ id, /** @type {Job} */ job) => engine.adopt(id, JSON.stringify(job)),
    answer(/** @type {Uint8Array} */ request) {
      const answer = engine.answer(request);
      const {reply, needs, jobs} = answer;
      answer.free();
      return {reply, needs, jobs};
    },
    conclude: (...args) => engine.conclude(...args),
    summaryRequest: (...args) => bindings.summaryRequest(...args),
    textOf: (...args) => bindings.textOf(...args),
    share: (...args) => engine.share(...args),
    supply: (...args) => engine.supply(...args),
  };

  return async ({id, method, args}) => {
    try {
      const result = await methods[method](...args);
      post({id, result}, result instanceof Uint8Array ? [/** @type {ArrayBuffer} */ (result.buffer)] : []);
    } catch (error) {
      // The engine's own errors are plain ones. After any other, its memory cannot be trusted.
      const isFatal = method === 'start' || /** @type {Error} */ (error).constructor !== Error;
      const isTrap = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
      const outOfMemory = 'it ran out of memory, of which a browser gives a worker at most 4 GiB';
      post({id, isFatal, error: panic || (isTrap ? outOfMemory : /** @type {Error} */ (error).message)});
    }
  };
}
