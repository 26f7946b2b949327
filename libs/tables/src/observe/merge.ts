import type { TableStatus } from '@millrace/contracts';

/** The first of these that any service reports is the table's state. */
export const PRECEDENCE = ['paused', 'parked', 'waiting', 'dropped', 'copying', 'streaming'] as const;

/** What the hosts of one log source said, as one: the gravest word, and the dead letters of all. */
export function mergeHosts(said: readonly TableStatus[]): TableStatus | undefined {
  const gravest = said.toSorted((a, b) => PRECEDENCE.indexOf(a.state) - PRECEDENCE.indexOf(b.state)).at(0);
  const deadLetters = said.reduce((sum, status) => sum + (status.deadLetters ?? 0), 0);
  return gravest && { ...gravest, deadLetters, warning: said.find(({ warning }) => warning)?.warning };
}

/** For each partition, the latest of what a sink's instances said of it; the latest of all first. */
export function latestByPartition(said: readonly TableStatus[]): Map<number, TableStatus> {
  const latest = new Map<number, TableStatus>();
  for (const status of said.toSorted((a, b) => b.time - a.time))
    for (const partition of status.partitions ?? [0]) if (!latest.has(partition)) latest.set(partition, status);
  return latest;
}

/**
 * What the instances of one sink said of one topic, as one. For each partition the latest word counts, the gravest of
 * those is the table's state, and the figures are those of the latest commit.
 */
export function mergeInstances(said: readonly TableStatus[]): TableStatus | undefined {
  const current = [...new Set(latestByPartition(said).values())];
  const latest = current.toSorted((a, b) => (b.revision ?? -1) - (a.revision ?? -1)).at(0);
  // `copying`, `streaming` and `paused` come from the stored state, where the latest commit has the last word.
  const own = current.filter(({ state }) => state === 'parked' || state === 'waiting');
  const gravest =
    latest?.state === 'paused' ? latest : (own.find(({ state }) => state === 'parked') ?? own.at(0) ?? latest);
  return latest && gravest && { ...latest, state: gravest.state, problem: gravest.problem };
}
