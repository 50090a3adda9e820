// The outside of a worker: its methods as promises.

/**
 * @typedef {{id?: number, result?: unknown, error?: string, isFatal?: boolean, progress?: number}} Message
 * @typedef {{postMessage(message: unknown, transfer: any[]): void, terminate(): unknown}} Thread
 */

/**
 * What differs between a browser and Node.
 * @typedef {object} Platform
 * @property {(onMessage: (message: Message) => void, onCrash: (cause: string) => void) => Thread} spawn
 * @property {(url: URL) => Promise<WebAssembly.Module>} compile
 * @property {number} cores
 */

/** The worker is gone, and with it the parts that it held. */
export class Lost extends Error {}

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

export class Remote {
  /** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
  #pending = new Map();
  #calls = 0;
  #thread;
  #platform;
  /** @type {Promise<unknown>} */
  #started = Promise.resolve();
  isFull = false;
  /** @type {Lost | undefined} */
  lost;
  /** @type {(bytes: number) => void} */
  onProgress = () => {};

  /**
   * @param {Platform} platform
   * @param {boolean} isFull whether it runs the engine that reads every format
   */
  constructor(platform, isFull) {
    this.#platform = platform;
    this.#thread = platform.spawn(
      (message) => this.#receive(message),
      (cause) => this.stop(cause),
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
    this.lost ??= new Lost(cause);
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

  /** @param {Message} message */
  #receive({id = 0, result, error, isFatal, progress}) {
    if (progress !== undefined) return this.onProgress(progress);
    if (isFatal) return this.stop(String(error));
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    if (error === undefined) call?.resolve(result);
    else call?.reject(new Error(error));
  }
}
