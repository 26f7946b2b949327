import { partitionsOf, type StatusBoard } from '@millrace/contracts';
import { hasCode, pause, problemOf } from '@millrace/core';
import type { KeyIndexes } from '../acid/key-index/key-indexes.js';
import { holdUp, sinkStatus } from '../ingest/table-status.js';
import { type TopicContext, inTopic, type TableTarget } from '../ingest/target.js';
import type { StateChange } from '../state.js';
import type { LocatedTable } from './kinds.js';

const ATTEMPTS = 20;
const PAUSE_MS = 200;

/** One table, for an operator's command. Commands commit as any writer does, so the sink may be running. */
export interface CommandContext extends TopicContext {
  readonly board: StatusBoard;
  readonly keyIndexes: KeyIndexes;
}

/** Unlike a service, a command does not wait for a server, and gives up in the end. */
export async function despiteConflicts<T>(task: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await task();
    } catch (error) {
      if (!hasCode(error, 'conflict') || attempt === ATTEMPTS) throw error;
      await pause(PAUSE_MS * Math.random());
    }
  }
}

export async function changeState(context: CommandContext, target: LocatedTable, change: StateChange): Promise<void> {
  const state = await despiteConflicts(() => target.commit(change));
  announce(context, { ...target, state });
}

/** The status wakes the instances that run, and keeps `millrace status` right if none does. */
export function announce({ board, route, topic }: CommandContext, target: TableTarget): void {
  let problem;
  try {
    problem = holdUp({ ...target, state: inTopic(target, topic) });
  } catch (error) {
    problem = problemOf(error);
  }
  board.report({ ...sinkStatus(route, target, partitionsOf(topic), problem), byCommand: true });
}
