import { z } from 'zod';
import { StoredFormat } from './versioned.js';

export const problemSchema = z.object({ code: z.string(), message: z.string(), remedy: z.string() });

const statusSchema = z.object({
  role: z.enum(['source', 'detector', 'sink']),
  /** The source's name, or else the sink's. */
  name: z.string(),
  /** One of the hosts that share a log source. */
  instance: z.string().optional(),
  topic: z.string(),
  /** `database.table`: in MySQL for a source, otherwise in Hive. */
  table: z.string().optional(),
  /** `waiting` is for a schema change or a server, and ends by itself; `parked` needs a person. */
  state: z.enum(['copying', 'streaming', 'waiting', 'parked', 'paused', 'dropped']),
  /** When it was published, in milliseconds since 1970. */
  time: z.number(),
  /** A source's rows in the copy under way; a sink's rows in the table. */
  rows: z.number().optional(),
  /** About how many rows a source's copy will have. */
  expectedRows: z.number().optional(),
  /** How many records a sink has taken from the topic in all. */
  records: z.number().optional(),
  /** Values that became NULL, and records that went to the dead-letter topic. */
  unheldValues: z.number().optional(),
  deadLetters: z.number().optional(),
  /** A sink's next offset in each partition. */
  offsets: z.record(z.string(), z.number()).optional(),
  /** The partitions that `state` and `problem` are about: those that this instance of a sink reads. */
  partitions: z.array(z.int()).optional(),
  /** How many commits the sink's state had had. The counts and offsets are the whole table's as of then. */
  revision: z.int().optional(),
  /** An operator's command changed the sink's state. */
  byCommand: z.boolean().optional(),
  /** The detector's latest DDL. */
  ddl: z.array(z.string()).optional(),
  problem: problemSchema.optional(),
  /** Rows flow, but something needs a person, such as a compactor that is off. */
  warning: problemSchema.optional(),
});

/** What one service last said of one table. It is for people: no service acts on it, save to wake sooner. */
export type TableStatus = z.output<typeof statusSchema>;
export const statusFormat = new StoredFormat('A status record', 1, statusSchema);

/** Instances of a sink read different partitions, and those of a log source different files, so each has a key of its own. */
export function statusKey({ role, name, topic, partitions, instance }: TableStatus): string {
  const part = instance ?? partitions?.[0];
  return `${role}/${name}/${topic}${part ? `/${part}` : ''}`;
}

const heartbeatSchema = z.object({
  source: z.string(),
  instance: z.string().optional(),
  /** When it was published, in milliseconds since 1970. */
  time: z.number(),
  /** Kafka has all that the source held at this time. */
  currentAt: z.number(),
});

/** What tells an idle source from one that has stopped. */
export type Heartbeat = z.output<typeof heartbeatSchema>;
export const heartbeatFormat = new StoredFormat("A source's heartbeat", 1, heartbeatSchema);

export const HEARTBEAT_ROLE = 'heartbeat';
export const heartbeatKey = ({ source, instance = '' }: Heartbeat): string => `${HEARTBEAT_ROLE}/${source}/${instance}`;

export interface StatusBoard {
  /** Returns at once and never throws; the latest status of each table is sent soon after. */
  report(status: Omit<TableStatus, 'time'>): void;
  /** The same for a source's heartbeat. */
  beat(heartbeat: Omit<Heartbeat, 'time'>): void;
}
