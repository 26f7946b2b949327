/** An import whose files are staged, and then given to HiveServer2 in one statement. */
import { randomBytes } from 'node:crypto';
import { actionFor, type HiveTable, messageOf, MillraceError, quoteName, quoteTable } from '@millrace/core';
import { HIVE_TEXT } from '@millrace/formats';
import { hiveTypeOf } from '@millrace/schema';
import { fullName } from '@millrace/tables';
import type { Files, Host } from '../context.js';
import type { Stage } from '../files/stage.js';
import type { Flags } from '../flags/flags.js';
import type { Delivery } from '../import/destination.js';
import type { Layout } from '../import/layout.js';
import { writeParts } from '../import/mappers.js';
import { textStorage } from './create.js';
import { quoteText } from './sql.js';

export interface Load {
  readonly table: HiveTable;
  readonly layout: Layout;
  readonly statics: ReadonlyMap<string, string>;
  readonly overwrite: boolean;
}

export function loading(host: Host, files: Files, flags: Flags, load: Load, stage: Stage): Delivery {
  let outcome: 'none' | 'unknown' | 'loaded' = 'none';
  let cause: unknown;
  return {
    receipt: {},
    stage: (reading) => writeParts(reading, files, stage.fresh),
    async commit() {
      const { server } = await host.hive(flags.properties);
      const statements = loadStatements(load, stage.fresh);
      for (const statement of statements.slice(0, -1)) await server.rows(statement);
      try {
        await server.rows(statements[statements.length - 1]);
        outcome = 'loaded';
      } catch (error) {
        if (actionFor(error) === 'retry') [outcome, cause] = ['unknown', error];
        throw error;
      }
    },
    async settle(before) {
      if (outcome === 'unknown') {
        const message = `${messageOf(cause)} It is not known whether Hive took the rows.`;
        throw new MillraceError('request-refused', message, `Look at ${fullName(load.table)} before you import again.`);
      }
      before(outcome === 'loaded');
      await stage.settle().catch(() => undefined);
      return outcome === 'loaded';
    },
  };
}

/** Only the last one changes the table. */
function loadStatements({ table, layout, statics, overwrite }: Load, directory: string): string[] {
  const { columns, output } = layout;
  const parts = table.partitionKeys.map(({ name }) => {
    const value = statics.get(name);
    return value === undefined ? quoteName(name) : `${quoteName(name)} = ${quoteText(value)}`;
  });
  const into = `TABLE ${quoteTable(table)}${parts.length > 0 ? ` PARTITION (${parts.join(', ')})` : ''}`;
  const isOwnFormat = output.format !== 'orc' || table.storage.serde.endsWith('.OrcSerde');
  const isPlain = columns.length === table.columns.length && !table.buckets && !table.arranged && !table.fullAcid;
  if (isOwnFormat && isPlain) {
    return [`LOAD DATA INPATH ${quoteText(directory)} ${overwrite ? 'OVERWRITE ' : ''}INTO ${into}`];
  }
  const staged = quoteTable({ database: table.database, name: `millrace_${randomBytes(6).toString('hex')}` });
  const declared = columns.map(({ name, type }) => `${quoteName(name)} ${hiveTypeOf(type)}`).join(', ');
  const marker =
    table.parameters['serialization.null.format'] ?? table.storage.serdeParameters['serialization.null.format'];
  const storage = output.text
    ? textStorage(
        { ...output.text, nullString: marker ?? HIVE_TEXT.nullString },
        columns.map(({ type }) => hiveTypeOf(type)),
      )
    : `STORED AS ${output.format}`;
  return [
    'SET hive.exec.dynamic.partition.mode = nonstrict',
    `CREATE TEMPORARY EXTERNAL TABLE ${staged} (${declared}) ${storage} LOCATION ${quoteText(directory)}`,
    `INSERT ${overwrite ? 'OVERWRITE' : 'INTO'} ${into} SELECT * FROM ${staged}`,
  ];
}
