// What wasm-bindgen exports from www/report.

export default function init(options: {module_or_path: WebAssembly.Module}): Promise<unknown>;
export function report(summary: string): string;
