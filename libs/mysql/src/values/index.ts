export { describeTable, listTables } from './catalog.js';
export { columnTypeOf, fieldsOf, keepsValues } from './data-types.js';
export {
  type ColumnDefinition,
  type DataType,
  keyColumnsOf,
  sameDefinition,
  type TableDefinition,
} from './definition.js';
