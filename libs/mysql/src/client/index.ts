export { MysqlConnection } from './connection.js';
export { mysqlErrorNumber } from './errors.js';
export { estimateRows } from './estimate.js';
export { findKey, type Key, keyAfter, keyUpTo } from './keys.js';
export { allOf, quoteName, quoteText } from './quoting.js';
export { readRows, type RowPiece, type RowSelection } from './rows.js';
export { MysqlServer } from './server.js';
