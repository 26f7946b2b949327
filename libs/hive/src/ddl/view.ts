import { quoteName, quoteTable } from '@millrace/core';
import type { Definition } from '../metastore/definitions.js';
import {
  block,
  type Clause,
  commentClause,
  joined,
  nameList,
  NoDdl,
  ownProperties,
  propertiesClause,
} from './syntax.js';
import { storageClauses } from './table.js';

const NAME = '`(?:[^`]|``)+`';
const RENAMED = `${NAME} AS ${NAME}`;
/** What Hive wraps round the query of a view that lists its columns. It would wrap it again at each replay. */
const WRAPPED = new RegExp(`^SELECT ${RENAMED}(?:, ${RENAMED})* FROM \\((.*)\\) ${NAME}$`, 's');

/** Spark leaves the names in a view's query as they were typed, and notes where it looked them up. */
export function sparkViewDatabase({ parameters }: Definition): string | undefined {
  return parameters.get('view.catalogAndNamespace.part.1') ?? parameters.get('view.default.database');
}

export function viewDdl(view: Definition, location: string | undefined): string {
  const { query, storage, partitionKeys = [], parameters } = view;
  if (!query) throw new NoDdl('The metastore has no query for this view.');
  if (parameters.get('presto_view') === 'true')
    throw new NoDdl("It is a view of Trino or Presto, in that engine's SQL.");
  const materialized = view.type === 'MATERIALIZED_VIEW';
  const unwrapped = materialized ? undefined : WRAPPED.exec(query)?.[1];
  const listsColumns = unwrapped !== undefined || sparkViewDatabase(view) !== undefined;
  const columns = [...storage.columns, ...partitionKeys].map(({ name, comment }) =>
    joined(' ', quoteName(name), commentClause(comment)),
  );
  return joined(
    '\n',
    joined(
      ' ',
      materialized ? 'CREATE MATERIALIZED VIEW' : 'CREATE VIEW',
      quoteTable(view),
      materialized && !view.rewritesQueries && 'DISABLE REWRITE',
      listsColumns && block(columns),
    ),
    commentClause(parameters.get('comment')),
    partitionKeys.length > 0 && `PARTITIONED ON ${nameList(partitionKeys.map(({ name }) => name))}`,
    columnsClause('DISTRIBUTED ON', parameters.get('materializedview.distribute.columns')),
    columnsClause('SORTED ON', parameters.get('materializedview.sort.columns')),
    materialized ? storageClauses(view, location) : propertiesClause('TBLPROPERTIES', ownProperties(parameters)),
    `AS ${(unwrapped ?? query).trim()}`,
  );
}

function columnsClause(keyword: string, stored: string | undefined): Clause {
  return (
    stored && `${keyword} ${nameList(stored.split(',').map((name) => decodeURIComponent(name.replaceAll('+', ' '))))}`
  );
}
