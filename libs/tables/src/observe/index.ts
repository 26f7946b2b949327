/** What `millrace status`, the console and the metrics know of a pipeline. */
export { type Pipeline, readStatuses } from './board.js';
export * from './letter-origin.js';
export * from './observer.js';
export * from './record-line.js';
export type { TableReport } from './report.js';
export * from './topic-tail.js';
