import type {Summarize} from './types.js';

export type * from './types.js';
export const summarize: Summarize;
