/** An import into a Hive table. */
import { type DatabaseColumn, quoteTable } from '@millrace/core';
import { fullName, writingFault } from '@millrace/tables';
import type { Files, Hive, Host } from '../context.js';
import { Stage } from '../files/stage.js';
import { badUsage, type Flags } from '../flags/flags.js';
import type { Delivery, Destination } from '../import/destination.js';
import { targetOf } from '../import/directory.js';
import { selectionOf } from '../import/selection.js';
import { loginOf, withDatabase } from '../login.js';
import { createStatement, ensureTable, hiveNames, noTable } from './create.js';
import { inserting } from './insert.js';
import { loading } from './load.js';
import { staticPartition, tableNameOf } from './sql.js';
import { tableLayout } from './table-layout.js';

export async function hiveDestination(
  host: Host,
  files: Files,
  flags: Flags,
  source: readonly DatabaseColumn[],
): Promise<Destination> {
  const name = tableNameOf(flags);
  const statics = staticPartition(flags);
  if (flags.has('merge-key') && flags.text('incremental') === 'lastmodified') {
    const remedy = 'Leave out --merge-key, or merge into the directory of an external table with --target-dir alone.';
    throw badUsage('Rows cannot be merged into a Hive table.', remedy);
  }
  const clash = flags.has('hive-import') && hiveNames(source).find((column) => statics.has(column));
  if (clash) throw badUsage(`The partition key ${clash} is also an imported column.`, 'Leave it out with --columns.');
  const beside = targetOf(files, flags, name.name);
  await Stage.sweep(files, beside);
  const hive = await host.hive(flags.properties);
  const made = await makeTable(hive, files, flags, source, [...statics.keys()]);
  const giveUp = async (): Promise<void> => {
    // Files that were at a given location before would go with it.
    if (made && !/location/i.test(flags.text('hcatalog-storage-stanza') ?? '')) {
      await hive.server.rows(`DROP TABLE ${quoteTable(name)}`);
    }
  };
  try {
    const table = await hive.metastore.getTable(name);
    if (!table) throw noTable(name, 'Someone has just dropped it; run the import again.');
    if (table.query !== undefined) throw badUsage(`${fullName(name)} is a view.`, 'Import into a table.');
    // Scripts also empty a table by having its own directory deleted.
    const isDeleted = flags.has('delete-target-dir') && pathOf(beside) === pathOf(table.location);
    const overwrite = flags.has('hive-overwrite') || isDeleted;
    const layout = tableLayout(table, source, statics, flags, await hive.metastore.isHive3());
    const load = { table, layout, statics, overwrite };
    const deliver = (): Delivery =>
      overwrite || writingFault(table)
        ? loading(host, files, flags, load, Stage.for(files, beside))
        : inserting({ metastore: hive.metastore, files }, load);
    return { name: `the Hive table ${fullName(name)}`, layout: load.layout, deliver, giveUp };
  } catch (error) {
    await giveUp().catch(() => undefined);
    throw error;
  }
}

export async function runCreateHiveTable(host: Host, flags: Flags): Promise<void> {
  const name = tableNameOf(flags.with({ table: flags.required('table') }));
  const login = await loginOf(host, flags);
  const { columns } = await withDatabase(host, login, (database) => selectionOf(database, flags));
  const [hive, files] = await Promise.all([host.hive(flags.properties), host.files(flags.properties)]);
  const key = flags.optional('hive-partition-key')?.toLowerCase();
  const made = await makeTable(hive, files, flags, columns, key ? [key] : []);
  host.logger.info({}, `The Hive table ${fullName(name)} ${made ? 'was created' : 'exists, and was left as it is'}.`);
}

function makeTable(
  hive: Hive,
  files: Files,
  flags: Flags,
  source: readonly DatabaseColumn[],
  partitionKeys: readonly string[],
): Promise<boolean> {
  const location = flags.optional('external-table-dir');
  return ensureTable(hive, flags, () =>
    createStatement(flags, source, partitionKeys, location && files.qualify(location)),
  );
}

const pathOf = (uri: string): string => uri.replace(/^\w+:(\/\/[^/]*)?|\/$/g, '');
