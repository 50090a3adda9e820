// What wasm-bindgen exports from www/widget.

export default function init(options: {module_or_path: WebAssembly.Module}): Promise<unknown>;
export function styles(): string;

export class Runs {
  constructor(json: string);
}

export interface Options {
  table: string | null;
  rows: number;
  page: string;
  extendsHistory: boolean;
}

export class Card {
  setBaseline(runs: Runs): void;
  addHistory(runs: Runs): void;
  mount(parent: HTMLElement, runs: Runs, options: Options, onSelect: (run: number, table: string, rows: string) => void): void;
  free(): void;
}
