// Workers and downloads in a browser.

/** @type {string | undefined} */
let shim;

/** A worker cannot start from another origin's script, but one that starts from a blob can import it. */
function shimUrl() {
  const script = `const loaded = import(${JSON.stringify(new URL('worker-web.js', import.meta.url))});
    onmessage = ({data}) => loaded.then(
      ({handle}) => handle(data),
      (error) => postMessage({isFatal: true, error: error.message}));`;
  return (shim ??= URL.createObjectURL(new Blob([script], {type: 'text/javascript'})));
}

/** @type {import('./remote.js').Platform} */
export const browser = {
  spawn(onMessage, onCrash) {
    const worker = new Worker(shimUrl(), {type: 'module', name: 'tracedrop'});
    worker.onmessage = ({data}) => onMessage(data);
    worker.onerror = ({message}) => onCrash(message || 'it did not start; a security policy must allow `worker-src blob:`');
    return worker;
  },
  async load(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    return response.arrayBuffer();
  },
  cores: globalThis.navigator?.hardwareConcurrency ?? 2,
};
