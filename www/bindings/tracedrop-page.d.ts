// What wasm-bindgen exports from www/page.

export default function init(): Promise<unknown>;
export function start(host: object): void;
