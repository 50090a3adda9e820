/** A trace, archive or saved summary. A string is an address; in Node it may also be a path, of a file or a folder. */
export type Source = File | Blob | URL | string | ArrayBuffer | ArrayBufferView;

/** Times are nanoseconds, and an unknown is `null`. A path in a phase tree is an array of names, and a sketch one of numbers. */
export type Cell = number | boolean | string | string[] | number[] | null;

export interface Column {
  id: string;
  label: string;
  /** Such as `ns`, `count`, `%`, `B` or `name`. */
  unit: string;
}

export interface Table {
  name: string;
  columns: Column[];
  /** One cell for each column. */
  rows: Cell[][];
  /** Whether the last row sums up rows that were left out. */
  cut: boolean;
}

/** Something that was skipped, repaired or guessed. */
export interface Notice {
  code: string;
  message: string;
  count: number;
  file: string;
}

export interface Finding {
  rule: string;
  sentence: string;
  advice: string;
  numbers: Record<string, number>;
  at_stake_ns: number | null;
}

export interface Run {
  name: string;
  format: string;
  ranks: number[];
  /** As `2026-01-31T12:00:00Z`. */
  date: string | null;
  notices: Notice[];
  /** Such as `kernel_ns` and `launches`. */
  totals: Record<string, number | null>;
  findings: Finding[];
  /** By name, such as `kernels` and `phases`. */
  tables: Record<string, Table>;
}

/** The summary document. `JSON.stringify` gives a file that tracedrop opens. */
export interface Summary {
  tracedrop: number;
  runs: Run[];
}

export interface SummarizeOptions {
  /** Keep this many rows of each table, and one for the rest. */
  top?: number;
  signal?: AbortSignal;
}

/** Reads the sources in workers. It rejects with a message that names the file, the cause and what to do. */
export type Summarize = (sources: Source | Iterable<Source>, options?: SummarizeOptions) => Promise<Summary>;
