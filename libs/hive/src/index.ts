export { Metastore } from './metastore/metastore.js';
export { HiveServer } from './server/hive-server.js';
export type { ResultColumn, ResultPage } from './server/result-text.js';
export { type DdlOptions, type DdlScript, scriptOf } from './ddl/script.js';
