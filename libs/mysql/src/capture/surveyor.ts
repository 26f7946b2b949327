import { actionFor, eachAtOnce, hasCode, MillraceError } from '@millrace/core';
import { type MysqlConnection, quoteName } from '../client/index.js';
import { dotted } from '../publish/selection.js';
import { describeTable, type TableDefinition } from '../values/index.js';
import type { Agenda } from './agenda.js';
import type { Backlog } from './backlog.js';
import type { CapturedTable } from './captured-table.js';
import type { Rendezvous } from './rendezvous.js';
import type { Session } from './session.js';
import { PUBLISHING_AT_ONCE } from './tables.js';
import type { Target } from './target.js';

/** So many tables are published in one group, while the stream waits. */
const TABLES_AT_ONCE = 100;

interface Finding {
  readonly table: CapturedTable;
  readonly statements: number;
  definition?: TableDefinition;
  error?: unknown;
}

/** Reads stale tables' definitions from the catalog, so that a table is published even if no row of it is written. */
export class Surveyor {
  private busy = false;

  constructor(
    private readonly session: Session,
    private readonly rendezvous: Rendezvous,
    private readonly agenda: Agenda,
    private readonly backlog: Backlog,
  ) {}

  startIfNeeded(): void {
    if (this.busy || this.backlog.stale.size === 0) return;
    this.busy = true;
    this.agenda.spawn(() => this.survey().finally(() => (this.busy = false)));
  }

  private async survey(): Promise<void> {
    let findings: Finding[] = [];
    const connection = await this.rendezvous.beforeRead(this.session, () => {
      const tables = [...this.backlog.stale].slice(0, TABLES_AT_ONCE);
      findings = tables.map((table) => ({ table, statements: table.statements }));
      return performance.now();
    });
    for (const finding of findings) await look(connection, finding);
    await this.rendezvous.afterRead(() => {
      const byTarget = new Map<Target, Finding[]>();
      for (const finding of findings) {
        byTarget.set(finding.table.target, [...(byTarget.get(finding.table.target) ?? []), finding]);
      }
      const apply = async (ofTarget: readonly Finding[]): Promise<void> => {
        for (const finding of ofTarget) await this.apply(finding);
      };
      return eachAtOnce(byTarget.values(), apply, PUBLISHING_AT_ONCE);
    });
  }

  private async apply({ table, statements, definition, error }: Finding): Promise<void> {
    if (table.statements !== statements || !this.backlog.stale.delete(table)) return;
    if (error) table.target.park(error);
    else if (definition) await table.adopt(definition);
    else if (table.map) table.target.park(invisible(table));
    else table.drop();
  }
}

async function look(connection: MysqlConnection, finding: Finding): Promise<void> {
  const { database, table } = finding.table.name;
  try {
    finding.definition = await describeTable(connection, database, table);
  } catch (error) {
    if (actionFor(error) !== 'park' && !hasCode(error, 'missing-grant')) throw error;
    finding.error = error;
  }
}

function invisible({ name }: CapturedTable): MillraceError {
  const remedy = `Run GRANT SELECT ON ${quoteName(name.database, name.table)} TO the source's user.`;
  return new MillraceError('missing-grant', `${dotted(name)} is in the binlog, but this user cannot see it.`, remedy);
}
