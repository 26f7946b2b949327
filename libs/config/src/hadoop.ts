import { z } from 'zod';
import { addressOf, hiveName, httpUrl, listOf, parsed, text, urlOf } from './scalars.js';

const metastore = parsed('thrift://host:port', (value) => {
  const url = urlOf(value);
  return url?.protocol === 'thrift:' && url.hostname ? addressOf(url, 9083) : undefined;
});

const hiveServer = parsed('jdbc:hive2://host:port, with or without /database, and no ;options', (value) => {
  const url = /^jdbc:hive2:\/\/[^;?#@,]+$/.test(value) ? urlOf(value.slice('jdbc:'.length)) : undefined;
  if (!url) return undefined;
  const server: { host: string; port: number; database?: string } = addressOf(url, 10_000);
  return url.pathname.length > 1 ? { ...server, database: url.pathname.slice(1) } : server;
});

export const hiveSchema = z.strictObject({
  metastore: listOf(metastore).describe('Metastores, as `thrift://host:port`; several for failover.'),
  server: hiveServer.optional().describe('HiveServer2, as a JDBC URL. Only commands that run SQL need it.'),
  user: text
    .default('hive')
    .describe('The user for the metastore and HiveServer2. Hive must be allowed to impersonate any other than `hive`.'),
  password: text.optional().describe('The password for HiveServer2.'),
  stateDatabase: hiveName.prefault('millrace_state').describe("The database that holds the sinks' state tables."),
});
export type HiveConfig = z.output<typeof hiveSchema>;

export const hdfsSchema = z.strictObject({
  urls: listOf(httpUrl).describe("The NameNodes' WebHDFS addresses; several for HA."),
  user: text.default('hive').describe('The user that owns what is written.'),
});
export type HdfsConfig = z.output<typeof hdfsSchema>;
