/** What the server sends. Times are in milliseconds since 1970. */

export interface Problem {
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
}

export interface End {
  readonly name: string;
  readonly type: string;
  readonly instances: number;
}

export interface Verification {
  readonly time: number;
  readonly outcome: 'equal' | 'differs' | 'skipped' | 'not-compared';
  readonly counts?: Readonly<Record<'rows' | 'changed' | 'missing' | 'extra' | 'doubled' | 'inFlux', number>>;
  readonly repair?: 'keys' | 'copy';
  readonly problem?: Problem;
}

/** As in `millrace status --json`. */
export interface Table {
  readonly topic: string;
  readonly source: string | null;
  readonly sourceTable: string | null;
  readonly sink: string | null;
  readonly table: string | null;
  readonly state: 'copying' | 'streaming' | 'waiting' | 'parked' | 'paused' | 'dropped';
  readonly instances: number | null;
  readonly stopped: readonly string[];
  readonly lag: number | null;
  readonly freshnessSeconds: number | null;
  readonly rows: number | null;
  /** Records a second. */
  readonly rate: number;
  readonly copy: { readonly rows: number; readonly expectedRows: number | null } | null;
  readonly deadLetters: number;
  readonly unheldValues: number;
  readonly retentionLeftSeconds: number | null;
  readonly error: Problem | null;
  readonly warning: Problem | null;
  readonly verified: Verification | null;
}

/** One point for each step from `start` on; null where nobody looked. */
export interface Plots extends Readonly<Record<'rate' | 'lag' | 'freshness', readonly (number | null)[]>> {
  readonly start: number;
  readonly stepMs: number;
}

export interface Overview {
  readonly time: number;
  readonly showsContents: boolean;
  readonly sources: readonly (End & { readonly lagSeconds: number | null })[];
  readonly sinks: readonly (End & { readonly database: string })[];
  readonly tables: readonly Table[];
  readonly plots: Plots;
}

export interface SchemaChange {
  readonly sink: string;
  readonly topic: string;
  readonly table?: string;
  readonly time: number;
  readonly outcome: 'applied' | 'held' | 'approved' | 'refused' | 'rebuilding' | 'swapped';
  readonly ddl?: readonly string[];
  readonly problem?: Problem;
}

export interface DeadLetter {
  readonly time: number;
  /** The source or sink that gave up. */
  readonly owner: string;
  readonly topic: string;
  /** It tells of a value that became NULL. */
  readonly notice: boolean;
  readonly origin: string;
  readonly code: string;
  readonly cause: string;
  readonly contents?: string;
}

/** The answer to each `api/NAME`. */
export interface Api {
  readonly overview: Overview;
  readonly changes: readonly SchemaChange[];
  readonly letters: readonly DeadLetter[];
  readonly table: { readonly plots: Plots; readonly changes: readonly SchemaChange[] };
}
