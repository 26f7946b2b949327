/** What a reader takes, whatever a file claims. */

/** A Parquet page or an Avro block, stored or inflated. */
export const MAX_BLOCK_BYTES = 256 * 1024 * 1024;

/** Stripes, row groups, streams or any other list in a footer. */
export const MAX_METADATA_ITEMS = 100_000;
/** Nested ones too. Each has buffers of its own. */
export const MAX_FILE_COLUMNS = 20_000;
/** What one nested column has in one batch, and a Parquet page in all. */
export const MAX_BATCH_ITEMS = 2 ** 24;
export const MAX_BATCH_BYTES = 2 * MAX_BLOCK_BYTES;
