import type { TableStatus } from '@millrace/contracts';
import type { Problem } from '@millrace/core';
import type { Route } from '../context.js';
import { fullName } from '../routes.js';
import type { SinkState } from '../state.js';
import type { TableTarget } from './target.js';

/** What the state itself says is in the way. */
export function holdUp({ state, name }: TableTarget): Problem | undefined {
  const table = fullName(name);
  if (state.paused)
    return { code: 'paused', message: `${table} is paused.`, remedy: `\`millrace resume ${table}\` goes on.` };
  if (!state.stale || state.copy) return undefined;
  return state.stale === 'keyless'
    ? {
        code: 'schema-not-followed',
        message: `The source of ${table} has lost its key, so the mirror stands still.`,
        remedy: 'Give the source table a primary key, and the mirror is rebuilt.',
      }
    : {
        code: 'records-lost',
        message: `${table} may lack some changes, so the mirror waits for a new copy.`,
        remedy: 'See that its source runs; `millrace resnapshot` asks for a copy again.',
      };
}

export function offsetsIn({ lanes }: SinkState): Map<number, number> {
  return new Map(Object.entries(lanes).map(([lane, { offset }]) => [Number(lane), offset]));
}

export function sinkStatus(
  route: Route,
  target: TableTarget | undefined,
  partitions: readonly number[],
  problem: Problem | undefined,
  passing = problem?.code === 'awaiting-detector',
): Omit<TableStatus, 'time'> {
  const stopped = passing ? 'waiting' : problem?.code === 'paused' ? 'paused' : 'parked';
  const { rows, records, deadLetters, unheldValues } = target?.state.counts ?? {};
  return {
    role: 'sink',
    name: route.sinkName,
    topic: route.topic,
    table: target && fullName(target.name),
    state: problem ? stopped : target?.state.copy ? 'copying' : 'streaming',
    problem,
    partitions: [...partitions],
    revision: target?.state.revision,
    rows,
    records,
    deadLetters,
    unheldValues,
    offsets: target && Object.fromEntries(offsetsIn(target.state)),
  };
}
