// The outside of a worker: its methods as promises.

/**
 * @typedef {{id?: number, result?: unknown, error?: string, isFatal?: boolean, progress?: number, totalsSoFar?: Uint8Array, wanted?: Wanted}} Message
 * @typedef {{id: number, batch: Uint8Array, jobs: Uint32Array}} Wanted a batch that other workers must help to build
 * @typedef {{postMessage(message: unknown, transfer: any[]): void, terminate(): unknown}} Thread
 */

/**
 * What differs between a browser and Node.
 * @typedef {object} Platform
 * @property {(onMessage: (message: Message) => void, onCrash: (cause: string) => void) => Thread} spawn
 * @property {(url: URL) => Promise<WebAssembly.Module>} compile
 * @property {number} cores
 */

/** A failed allocation traps the engine without a message of its own. */
const OUT_OF_MEMORY = 'it ran out of memory, of which a browser gives a worker at most 4 GiB';

/** The worker is gone, and with it the parts that it held. */
export class WorkerLost extends Error {}

/** @type {Map<string, Promise<WebAssembly.Module>>} */
const modules = new Map();

/**
 * Each engine is downloaded and compiled once, however many workers run it.
 * @param {Platform} platform
 * @param {string} name
 */
function compiled(platform, name) {
  const url = new URL(`${name}_bg.wasm`, import.meta.url);
  const module = modules.get(name) ?? platform.compile(url);
  modules.set(name, module);
  module.catch(() => modules.delete(name));
  return module;
}

export class WorkerClient {
  /** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
  #pending = new Map();
  #calls = 0;
  #thread;
  #platform;
  /** @type {Promise<unknown>} */
  #started = Promise.resolve();
  isFull = false;
  /** @type {WorkerLost | undefined} */
  lost;
  /** @type {(bytes: number) => void} */
  onProgress = () => {};
  /** @type {(totals: Uint8Array) => void} */
  onTotalsSoFar = () => {};
  /** @type {(batch: Uint8Array, jobs: Uint32Array) => Promise<Uint8Array[]>} */
  buildInPool = async () => [];

  /**
   * @param {Platform} platform
   * @param {boolean} isFull whether it runs the engine that reads every format
   */
  constructor(platform, isFull) {
    this.#platform = platform;
    this.#thread = platform.spawn(
      (message) => this.#receive(message),
      (cause) => this.stop(/unreachable|memory/i.test(cause) ? OUT_OF_MEMORY : cause),
    );
    this.start(isFull);
  }

  /**
   * Starts an engine, in place of any that the worker ran before.
   * @param {boolean} isFull
   */
  start(isFull) {
    this.isFull = isFull;
    const name = isFull ? 'tracedrop-engine-full' : 'tracedrop-engine';
    this.#started = Promise.all([compiled(this.#platform, name), this.#started])
      .then(([module]) => this.#send('start', [new URL(`${name}.js`, import.meta.url).href, module]))
      .catch((error) => this.stop(`the engine did not load: ${error.message}`));
  }

  /**
   * @param {string} method
   * @param {unknown[]} args
   * @returns {Promise<any>}
   */
  async call(method, ...args) {
    await this.#started;
    return this.#send(method, args);
  }

  /** @param {string} cause */
  stop(cause) {
    this.lost ??= new WorkerLost(cause);
    this.#thread.terminate();
    for (const {reject} of this.#pending.values()) reject(this.lost);
    this.#pending.clear();
  }

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  #send(method, args) {
    return new Promise((resolve, reject) => {
      if (this.lost) throw this.lost;
      this.#pending.set(++this.#calls, {resolve, reject});
      this.#thread.postMessage({id: this.#calls, method, args}, args.filter((arg) => arg instanceof MessagePort));
    });
  }

  /** @param {Wanted} wanted */
  async #serve({id, batch, jobs}) {
    const outcome = await this.buildInPool(batch, jobs).then(
      (results) => ({results}),
      (error) => ({error: error.message}),
    );
    // If this worker is lost meanwhile, the request that waits in it has failed already.
    await this.call('settle', id, outcome).catch(() => {});
  }

  /** @param {Message} message */
  #receive({id = 0, result, error, isFatal, progress, totalsSoFar, wanted}) {
    if (wanted) return void this.#serve(wanted);
    if (totalsSoFar) return this.onTotalsSoFar(totalsSoFar);
    if (progress !== undefined) return this.onProgress(progress);
    if (isFatal) return this.stop(error || OUT_OF_MEMORY);
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    if (error === undefined) call?.resolve(result);
    else call?.reject(new Error(error));
  }
}
