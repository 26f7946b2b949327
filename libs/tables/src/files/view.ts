/** A mirror's view: the latest change of each key, unless that is a delete. */
import { isDeepStrictEqual } from 'node:util';
import { type HiveColumn, type HiveTable, IDENTITY_COLUMN, quoteName, quoteTable } from '@millrace/core';
import { columnTypeOfHive, covers, EVENT_COLUMNS, isEmptyPlan, planEvolution } from '@millrace/schema';
import { asideName } from '../ingest/rebuild.js';
import { reread } from '../ingest/target.js';
import { commentFor } from '../new-table.js';
import { evolutionOf } from '../owner.js';
import { overtaken } from '../state.js';
import type { TargetSchema } from '../topic-schemas.js';
import { type ExternalTable, isOf, isViewOf, notOurs, VIEW_PARAMETER, viewFormat } from './external-table.js';
import type { Manifest } from './manifest.js';
import { DELETED, firstSequenceAfter, ownColumns } from './stored-columns.js';
import type { FileContext, FileTarget } from './target.js';

/** A column of the view, and those of the changelog that its values are in. A row has a value in at most one. */
export interface ViewColumn extends HiveColumn {
  readonly sources: readonly HiveColumn[];
}

export interface ViewShape {
  readonly columns: readonly ViewColumn[];
  readonly key: readonly string[];
}

/** From the schemas of one generation that the changelog covers. Nothing if there are none yet. */
export function shapeOf(
  target: ExternalTable,
  versions: readonly TargetSchema[],
  generation: number,
): ViewShape | undefined {
  const stored = [...target.table.columns, ...target.table.partitionKeys];
  const taken = versions.filter((schema) => schema.mode === 'mirror' && schema.generation === generation);
  const names = new Set(taken.flatMap((schema) => schema.columns.map(({ name }) => name)));
  const sources: Set<HiveColumn>[] = [];
  let columns: readonly HiveColumn[] = [];
  let key: readonly string[] | undefined;
  for (const schema of taken) {
    const plan = evolutionOf(target, schema);
    if (!isEmptyPlan(plan)) continue;
    const own = ownColumns(target.owner.format, schema);
    const inView = planEvolution(columns, own, { siblings: true });
    [columns, key] = [inView.columns, schema.key];
    own.forEach(({ name, type }, index) => {
      // The values went to a sibling until the column of their own name was widened for others.
      const siblings = stored.filter((column) => {
        const held = column.name.startsWith(`${name}__`) && !names.has(column.name) && columnTypeOfHive(column.type);
        return held && covers(held, type);
      });
      const place = inView.places[index];
      sources[place] = new Set([...(sources[place] ?? []), stored[plan.places[index]], ...siblings]);
    });
  }
  if (!key) return undefined;
  const identity = columns.some(({ name }) => name === IDENTITY_COLUMN) ? [IDENTITY_COLUMN] : [];
  return {
    columns: columns.map((column, place) => ({ ...column, sources: [...sources[place]] })),
    key: [...key, ...identity],
  };
}

function valueOf({ type, sources }: ViewColumn): string {
  const values = sources.map((source) => {
    const value = `\`c\`.${quoteName(source.name)}`;
    return source.type === type || source.type.includes('<') ? value : `CAST(${value} AS ${type})`;
  });
  return values.length === 1 ? values[0] : `COALESCE(${values.join(', ')})`;
}

function queryOf(table: HiveTable, { columns, key }: ViewShape, shown: Manifest['shown']): string {
  const [op, sequence] = [EVENT_COLUMNS.op, EVENT_COLUMNS.sequence].map(quoteName);
  const keys = columns.filter(({ name }) => key.includes(name)).map(valueOf);
  const window = [
    shown?.after && `\`c\`.${sequence} >= ${firstSequenceAfter(shown.after)}`,
    shown?.until && `\`c\`.${sequence} < ${firstSequenceAfter(shown.until)}`,
  ].filter(Boolean);
  return [
    `SELECT ${columns.map(({ name }) => `\`latest\`.${quoteName(name)}`).join(', ')} FROM (`,
    `SELECT ${columns.map((column) => `${valueOf(column)} AS ${quoteName(column.name)}`).join(', ')}, \`c\`.${op},`,
    `ROW_NUMBER() OVER (PARTITION BY ${keys.join(', ')} ORDER BY \`c\`.${sequence} DESC) AS ${sequence}`,
    `FROM ${quoteTable(table)} \`c\`${window.length > 0 ? ` WHERE ${window.join(' AND ')}` : ''}`,
    `) \`latest\` WHERE \`latest\`.${sequence} = 1 AND \`latest\`.${op} <> '${DELETED}'`,
  ].join(' ');
}

/** Makes the view agree with the changelog and the manifest. After a change it looks again, as another may have crossed it. */
export async function keepView(context: FileContext, target: FileTarget): Promise<void> {
  const { metastore, route, schemas, impala } = context;
  const { name, owner, tableFiles } = target;
  while (owner.mode === 'mirror') {
    const view = await metastore.getTable(name);
    const { shown } = await tableFiles.log.read();
    const table = await reread(context, target.table);
    const versions = (await schemas.all()).schemas;
    const shape = shapeOf({ table, owner }, versions, shown?.generation ?? owner.generation);
    if (!shape) return;
    const query = queryOf(table, shape, shown);
    const columns = shape.columns.map(({ name, type, comment }) => ({ name, type, comment }));
    const typesOf = (list: readonly HiveColumn[]): string[] => list.map(({ type }) => type);
    if (view && isViewOf(route, view)) {
      if (view.query === query && isDeepStrictEqual(typesOf(view.columns), typesOf(columns))) return;
      await metastore.alterTable(name, { query, columns });
    } else if (view) {
      // Our own table of the time when the source had no key.
      if (!isOf(route, view)) throw notOurs(route, view);
      await metastore.renameTable(name, { ...name, name: asideName(name) });
    } else {
      const parameters = {
        comment: commentFor(route.topic, versions[0]),
        [VIEW_PARAMETER]: viewFormat.encode({ sink: route.sinkName, topic: route.topic }),
      };
      if (!(await metastore.createTable({ ...name, kind: 'view', query, columns, parameters }))) throw overtaken();
    }
    impala?.invalidate(name);
  }
}
