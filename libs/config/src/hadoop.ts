import { z } from 'zod';
import { addressOf, flag, hiveName, httpUrl, listOf, parsed, text, urlOf } from './scalars.js';
import { type Secured, servicePrincipal } from './security.js';
import { serverUrl } from './server-url.js';
import { tlsSchema } from './tls.js';

export const HIVE_SERVER_PORT = 10_000;

const metastore = parsed('thrift://host:port', (value) => {
  const url = urlOf(value);
  return url?.protocol === 'thrift:' && url.hostname ? addressOf(url, 9083) : undefined;
});

export const hiveSchema = z.strictObject({
  metastore: listOf(metastore).describe('Metastores, as `thrift://host:port`; several for failover.'),
  metastorePrincipal: servicePrincipal
    .optional()
    .describe("The metastore's principal, such as `hive/_HOST@EXAMPLE.COM`. It turns Kerberos on."),
  metastoreTls: flag.optional().describe('Whether the metastore speaks TLS.'),
  server: serverUrl(['hive2'], HIVE_SERVER_PORT)
    .optional()
    .describe('HiveServer2, as a [JDBC URL](security.md#jdbc-urls). Only commands that run SQL need it.'),
  user: text
    .default('hive')
    .describe('The user for the metastore and HiveServer2. Hive must be allowed to impersonate any other than `hive`.'),
  password: text.optional().describe("The password for HiveServer2, such as LDAP's."),
  tls: tlsSchema.optional().describe('The certificates for `metastoreTls`, and for `ssl=true` in `server`.'),
  stateDatabase: hiveName.prefault('millrace_state').describe("The database that holds the sinks' state tables."),
});
export type HiveConfig = z.output<typeof hiveSchema> & Secured;

export const hdfsSchema = z.strictObject({
  urls: listOf(httpUrl).describe("The NameNodes' WebHDFS addresses; several for HA."),
  user: text.default('hive').describe('The user that owns what is written, where HDFS asks for no Kerberos.'),
  principal: servicePrincipal.optional().describe("The NameNodes' principal for SPNEGO, if it is not `HTTP/_HOST`."),
  tls: tlsSchema.optional().describe('The certificates for `https://` NameNodes and their DataNodes.'),
});
export type HdfsConfig = z.output<typeof hdfsSchema> & Secured;
