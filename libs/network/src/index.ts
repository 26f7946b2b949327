export * from './content.js';
export * from './http-client.js';
export * from './http-login.js';
export * from './kerberos/context.js';
export * from './kerberos/login.js';
export * from './key-stores.js';
