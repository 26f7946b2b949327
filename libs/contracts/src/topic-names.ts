import { shortHash } from '@millrace/schema';

/** Notices of new schemas. Losing one costs only time. */
export const NOTICE_TOPIC = 'millrace.schemas';
/** The latest `TableStatus` from each service. Compacted. */
export const STATUS_TOPIC = 'millrace.status';

/** What became of each schema change. */
export const CHANGE_TOPIC = 'millrace.changes';

/** Compacted; the key is a topic. */
export const approvalTopic = (sink: string): string => `millrace.approvals.${sink}`;
/** Compacted; the key is a lane. */
export const checkpointTopic = (role: 'source' | 'sink', name: string): string =>
  `millrace.checkpoints.${role}.${name}`;
/** Compacted; the key is a sink and a topic. */
export const scheduleTopic = (source: string): string => `millrace.schedule.${source}`;
export const commandTopic = (source: string): string => `millrace.commands.${source}`;
export const deadLetterTopic = (name: string): string => `${name}.dead-letters`;

export const transactionalIdOf = (role: 'source' | 'sink', name: string): string => `millrace.${role}.${name}`;

export const keySubject = (topic: string): string => `${topic}-key`;
export const valueSubject = (topic: string): string => `${topic}-value`;

export function tableTopic(source: string, database: string, table: string): string {
  return `${source}.${topicPart(database)}.${topicPart(table)}`;
}

/** No sink's glob matches these. */
export function isInternalTopic(topic: string): boolean {
  return /^(_|millrace\.|[^.]+\.dead-letters$)/.test(topic);
}

/** A name that a topic cannot hold, or that holds the separator, gets a hash so that it stays distinct. */
function topicPart(name: string): string {
  return /^[\w-]+$/.test(name) ? name : `${name.replace(/[^\w-]/gu, '_')}-${shortHash(name)}`;
}
