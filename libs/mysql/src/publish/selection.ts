import { matchesAny, type MysqlSourceConfig } from '@millrace/config';
import type { SourceName } from '../ddl/cursor.js';

/** The work tables of gh-ost and pt-online-schema-change. */
const SHADOW_TABLE = /^_.+_(gho|ghc|del|new|old)$/;
const SYSTEM_DATABASES = new Set(['mysql', 'sys', 'information_schema', 'performance_schema']);

/** The table that a topic stands for. */
export interface TargetName extends SourceName {
  /** Whether it merges the tables of a route. */
  readonly routed: boolean;
}

export const dotted = ({ database, table }: SourceName): string => `${database}.${table}`;

/** Which tables a source captures, and where each goes. */
export class TableSelection {
  /** `foldCase` is for a server whose `lower_case_table_names` is set. */
  constructor(
    private readonly config: Pick<MysqlSourceConfig, 'tables' | 'exclude' | 'routes'>,
    private readonly foldCase: boolean,
  ) {}

  /** The one spelling of a table's name, which the other methods expect. */
  normal({ database, table }: SourceName): SourceName {
    return { database: this.fold(database), table: this.fold(table) };
  }

  captures(name: SourceName): boolean {
    const { tables, exclude } = this.config;
    if (SYSTEM_DATABASES.has(name.database) || this.matches(exclude, name)) return false;
    return this.matches(SHADOW_TABLE.test(name.table) ? tables.filter((glob) => !/[*?]/.test(glob)) : tables, name);
  }

  matches(globs: readonly string[], name: SourceName): boolean {
    return matchesAny(this.foldCase ? globs.map((glob) => glob.toLowerCase()) : globs, dotted(name));
  }

  /** A command may name a route by its target, or by one of its shards. */
  namesTopic(globs: readonly string[], target: SourceName, members: readonly { readonly name: SourceName }[]): boolean {
    return [target, ...members.map(({ name }) => name)].some((name) => this.matches(globs, this.normal(name)));
  }

  targetOf(name: SourceName): TargetName {
    const route = this.config.routes.find(({ tables, to }) => this.matches([...tables, dotted(to)], name));
    return { ...(route?.to ?? name), routed: route !== undefined };
  }

  private fold(name: string): string {
    return this.foldCase ? name.toLowerCase() : name;
  }
}
