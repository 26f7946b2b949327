import { createHmac } from 'node:crypto';
import { matchesGlob, type MysqlSourceConfig } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import { shortHash } from '@millrace/schema';
import type { SourceName } from '../ddl/cursor.js';
import { keyColumnsOf, type TableDefinition } from '../values/index.js';
import { dotted, type TableSelection } from './selection.js';

/** The strictest comes first, and wins. */
const TREATMENTS = ['exclude', 'mask', 'hash'] as const;
export type Treatment = (typeof TREATMENTS)[number];

/** What is hidden of one table's columns before its rows leave the process. */
export class ColumnRules {
  /** Differs when the rules do, which takes a new copy. Empty if there are none. */
  readonly fingerprint: string;
  private readonly rules: readonly (readonly [Treatment, columnGlob: string])[];
  private readonly hashKey: string;

  constructor(
    config: MysqlSourceConfig['columns'],
    selection: TableSelection,
    private readonly name: SourceName,
  ) {
    this.rules = TREATMENTS.flatMap((treatment) =>
      config[treatment]
        .filter(({ table }) => selection.matches([table], name))
        .map(({ column }) => [treatment, column.toLowerCase()] as const),
    );
    this.hashKey = this.rules.some(([treatment]) => treatment === 'hash') ? (config.hashKey ?? '') : '';
    this.fingerprint = this.rules.length > 0 ? shortHash(this.hash(JSON.stringify(this.rules))) : '';
  }

  treatmentOf(column: string): Treatment | undefined {
    return this.rules.find(([, glob]) => matchesGlob(glob, column.toLowerCase()))?.[0];
  }

  appliesTo(definition: TableDefinition): boolean {
    return definition.columns.some(({ name }) => this.treatmentOf(name) !== undefined);
  }

  /** The definition without its excluded columns. */
  visible(definition: TableDefinition): TableDefinition {
    const key = keyColumnsOf(definition);
    const hidden = key.find(({ name }) => (this.treatmentOf(name) ?? 'hash') !== 'hash');
    const columns = definition.columns.filter(({ name }) => this.treatmentOf(name) !== 'exclude');
    if (hidden) {
      const message = `Column ${hidden.name} is in the key of ${dotted(this.name)}, so it cannot be excluded or masked.`;
      throw new MillraceError('unsupported', message, 'Hash it instead, or leave it as it is.');
    }
    if (columns.length === 0) {
      const message = `Every column of ${dotted(this.name)} is excluded.`;
      throw new MillraceError('unsupported', message, 'Keep a column, or put the table in `exclude`.');
    }
    return { ...definition, columns, primaryKey: key.map((column) => columns.indexOf(column)) };
  }

  hash(value: string | Uint8Array): string {
    return createHmac('sha256', this.hashKey).update(value).digest('hex');
  }
}
