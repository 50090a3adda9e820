// Workers and downloads in a browser.

/** @type {string | undefined} */
let shim;

/**
 * A worker cannot start from another origin's script, but one that starts from a blob can import it. A failed import is
 * the answer to each call, and no error of the page: in Firefox it also fails when the worker is ended early.
 */
function shimUrl() {
  const script = `const loaded = import(${JSON.stringify(new URL('worker-web.js', import.meta.url))});
    const ready = loaded.catch((error) => ({handle: () => postMessage({isFatal: true, error: error.message})}));
    onmessage = ({data}) => ready.then(({handle}) => handle(data));`;
  return (shim ??= URL.createObjectURL(new Blob([script], {type: 'text/javascript'})));
}

/** @type {import('./worker-client.js').Platform} */
export const browser = {
  spawn(onMessage, onCrash) {
    const worker = new Worker(shimUrl(), {type: 'module', name: 'tracedrop'});
    worker.onmessage = ({data}) => onMessage(data);
    worker.onerror = ({message}) => onCrash(message || 'it did not start; a security policy must allow `worker-src blob:`');
    return worker;
  },
  async compile(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    // Some hosts name the wrong type. The response itself lets the browser cache the machine code.
    const headers = {'content-type': 'application/wasm'};
    const isTyped = response.headers.get('content-type') === headers['content-type'];
    return WebAssembly.compileStreaming(isTyped ? response : new Response(response.body, {headers}));
  },
  cores: globalThis.navigator?.hardwareConcurrency ?? 2,
};
