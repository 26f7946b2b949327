import { MillraceError } from '@millrace/core';
import { z } from 'zod';
import { acidSinkSchema } from './acid-sink.js';
import { hdfsSchema, hiveSchema } from './hadoop.js';
import { HadoopSite } from './hadoop-site.js';
import { hdfsSinkSchema } from './hdfs-sink.js';
import { impalaSchema } from './impala.js';
import { kafkaSchema, registrySchema } from './kafka.js';
import { logSourceSchema } from './log-source.js';
import { mysqlSourceSchema } from './mysql-source.js';
import { text } from './scalars.js';
import { kerberosSchema } from './security.js';
import { consoleSchema, probesSchema } from './serving.js';
import { storageSchema } from './storage.js';

/** It starts topic names, where a dot separates the parts. */
const name = z.string().regex(/^(?!millrace$)[A-Za-z][\w-]{0,63}$/, {
  error: 'a name starts with a letter, has up to 64 letters, digits, _ and -, and is not "millrace"',
});

export const configSchema = z.strictObject({
  kafka: kafkaSchema.optional(),
  registry: registrySchema.optional(),
  hive: hiveSchema.optional(),
  hdfs: hdfsSchema.optional(),
  impala: impalaSchema.optional(),
  kerberos: kerberosSchema.optional(),
  storage: storageSchema.optional(),
  sources: z.record(name, z.discriminatedUnion('type', [mysqlSourceSchema, logSourceSchema])).default({}),
  sinks: z.record(name, z.discriminatedUnion('type', [acidSinkSchema, hdfsSinkSchema])).default({}),
  cacheDirectory: text
    .optional()
    .describe("A local directory for the mirrors' [key indexes](key-index.md). By default `~/.cache/millrace/cache`."),
  probes: probesSchema.optional(),
  console: consoleSchema.prefault({}),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error'])
    .default('info')
    .describe('The least severe level that is logged.'),
});
export type Config = z.output<typeof configSchema>;

export type SourceConfig = Config['sources'][string];

/** The sources of one type, each with its name. */
export function sourcesOf<Type extends SourceConfig['type']>(
  { sources }: Config,
  type: Type,
): [name: string, source: Extract<SourceConfig, { type: Type }>][] {
  return Object.entries(sources).filter(
    (entry): entry is [string, Extract<SourceConfig, { type: Type }>] => entry[1].type === type,
  );
}

export type SinkConfig = Config['sinks'][string];

export function sinksOfType<Type extends SinkConfig['type']>(
  sinks: Config['sinks'],
  type: Type,
): Record<string, Extract<SinkConfig, { type: Type }>> {
  const isWanted = (entry: [string, SinkConfig]): entry is [string, Extract<SinkConfig, { type: Type }>] =>
    entry[1].type === type;
  return Object.fromEntries(Object.entries(sinks).filter(isWanted));
}

export type Connection = 'kafka' | 'registry' | 'hive' | 'hdfs';

const EXAMPLES: Readonly<Record<Connection, string>> = {
  kafka: '{ brokers: ["host:9092"] }',
  registry: '{ url: "http://host:8081" }',
  hive: '{ metastore: ["thrift://host:9083"], server: "jdbc:hive2://host:10000" }',
  hdfs: '{ urls: ["http://namenode:9870"] }',
};

/** A section is required only by the services and commands that use it. Hadoop's files may stand in for two. */
export function connectionOf<Name extends Connection>(config: Config, section: Name): NonNullable<Config[Name]> {
  const site = new HadoopSite(process.env, config.kerberos);
  const named = { kafka: () => undefined, registry: () => undefined, hive: () => site.hive(), hdfs: () => site.hdfs() };
  const settings = config[section] ?? (named[section]() as Config[Name]);
  if (settings) return settings;
  throw new MillraceError(
    'bad-config',
    `The config has no \`${section}\`.`,
    `Add \`${section}: ${EXAMPLES[section]}\`.`,
  );
}
