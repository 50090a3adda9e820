import type {Cell, Source, Summary} from './types.js';

export * from './summarize.js';

export interface Selected {
  /** The run's place in the summary, from 0. */
  run: number;
  table: string;
  /** By column id. */
  row: Record<string, Cell>;
}

export interface TracedropEventMap {
  load: CustomEvent<{summary: Summary}>;
  error: CustomEvent<{message: string}>;
  select: CustomEvent<Selected>;
}

/** `<tracedrop-summary>`. Its properties mirror its attributes, and all are live. */
export class TracedropSummary extends HTMLElement {
  src: string | null;
  baseline: string | null;
  /** Addresses of summaries, oldest first, separated by spaces. */
  history: string | null;
  table: string | null;
  rows: string | null;
  /** `light` or `dark`; otherwise the host's scheme. */
  theme: string | null;
  /** What is shown; `null` until something has loaded. */
  readonly summary: Summary | null;
  /** Shows these sources in place of `src`. */
  load(sources: Source | Iterable<Source>): Promise<Summary>;
  addEventListener<K extends keyof TracedropEventMap>(
    type: K,
    listener: (event: TracedropEventMap[K]) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(
    type: string,
    listener: EventListenerOrEventListenerObject,
    options?: boolean | AddEventListenerOptions,
  ): void;
}

declare global {
  interface HTMLElementTagNameMap {
    'tracedrop-summary': TracedropSummary;
  }
}
