export * from './commit-loop.js';
export * from './memory-budget.js';
export * from './retry.js';
export * from './sources.js';
export * from './metered-sink.js';
export * from './source-monitor.js';
