import type { GroupMember, TableStatus, Verification } from '@millrace/contracts';
import type { Problem } from '@millrace/core';
import type { Route } from '../context.js';
import type { Backlog } from './backlogs.js';
import { completeAt } from './freshness.js';
import { PRECEDENCE } from './merge.js';
import type { SourceClock } from './source-clock.js';

/** One topic on its way into one sink; or, if no sink reads it, as far as Kafka. */
export interface TableReport {
  readonly topic: string;
  readonly source: string | null;
  readonly sourceTable: string | null;
  readonly sink: string | null;
  readonly table: string | null;
  /** As last reported. */
  readonly state: TableStatus['state'];
  /** How many instances of the sink read the topic now. */
  readonly instances: number | null;
  /** The services that the table needs, and that do not run. A `run --once` does not count. */
  readonly stopped: readonly string[];
  /** Offsets still to read; transaction markers count. */
  readonly lag: number | null;
  /** The table has every change that is older than this. Null while it is not whole. */
  readonly freshnessSeconds: number | null;
  readonly rows: number | null;
  /** The source's part of a copy that is under way. The total is the server's guess. */
  readonly copy: { readonly rows: number; readonly expectedRows: number | null } | null;
  readonly deadLetters: number;
  readonly unheldValues: number;
  /** Until retention may remove the oldest record that is still to be read. */
  readonly retentionLeftSeconds: number | null;
  readonly lastDdl: readonly string[];
  readonly error: Problem | null;
  readonly warning: Problem | null;
  readonly verified: Verification | null;
}

/** All that is known of one table. */
export interface Findings extends Readonly<Record<TableStatus['role'], TableStatus | undefined>> {
  readonly topic: string;
  readonly route: Route | undefined;
  readonly now: number;
  readonly clock: SourceClock | undefined;
  /** The source's service, if it is this config's and does not run. */
  readonly stoppedSource: string | undefined;
  readonly members: readonly GroupMember[] | undefined;
  readonly backlog: Backlog | undefined;
  readonly verified: Verification | undefined;
}

export function reportOn(findings: Findings): TableReport {
  const { topic, route, source, detector, sink, backlog, now } = findings;
  const instances = findings.members?.filter(({ shares }) => shares?.has(topic) ?? true).length;
  // The detector's refusal matters only while it keeps the sink from a record.
  const voices = [source, sink?.state === 'streaming' || sink?.state === 'copying' ? undefined : detector, sink];
  const states = [...voices.map((voice) => voice?.state), route && !sink ? 'waiting' : undefined];
  const state = PRECEDENCE.find((candidate) => states.includes(candidate)) ?? 'waiting';
  const complete = route && !backlog ? undefined : completeAt({ ...findings, oldestUnread: backlog?.oldest });
  const leftMs = (backlog?.expiresAt ?? Infinity) - now;
  return {
    topic,
    source: source?.name ?? null,
    sourceTable: source?.table ?? null,
    sink: route?.sinkName ?? null,
    table: sink?.table ?? detector?.table ?? null,
    state,
    instances: instances ?? null,
    stopped: [
      ...(findings.stoppedSource ? [findings.stoppedSource] : []),
      ...(instances === 0 ? [route?.sink.type === 'hdfs' ? 'hdfs-sink' : 'acid-ingester'] : []),
    ],
    lag: backlog?.lag ?? null,
    freshnessSeconds: complete === undefined ? null : Math.max(0, Math.round((now - complete) / 100) / 10),
    rows: sink?.rows ?? null,
    copy: source?.state === 'copying' ? { rows: source.rows ?? 0, expectedRows: source.expectedRows ?? null } : null,
    deadLetters: (source?.deadLetters ?? 0) + (sink?.deadLetters ?? 0),
    unheldValues: (source?.unheldValues ?? 0) + (sink?.unheldValues ?? 0),
    retentionLeftSeconds: leftMs === Infinity ? null : Math.max(0, Math.round(leftMs / 1000)),
    lastDdl: detector?.ddl ?? [],
    error: voices.find((voice) => voice?.state === state && voice.problem)?.problem ?? null,
    warning: source?.warning ?? sink?.warning ?? null,
    verified: findings.verified ?? null,
  };
}
