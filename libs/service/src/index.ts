export * from './client.js';
export * from './host.js';
export * from './listen.js';
export * from './logger.js';
export * from './service.js';
