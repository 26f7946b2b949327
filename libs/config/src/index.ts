export type { AcidSinkConfig } from './acid-sink.js';
export * from './config.js';
export * from './globs.js';
export type { HdfsConfig, HiveConfig } from './hadoop.js';
export * from './hadoop-conf.js';
export { HadoopSite } from './hadoop-site.js';
export type { HdfsSinkConfig } from './hdfs-sink.js';
export type { ImpalaConfig } from './impala.js';
export * from './json-schema.js';
export { isToken, type KafkaConfig, type RegistryConfig, type SaslConfig, type TokenLogin } from './kafka.js';
export { type PartitionRule, partitionRuleSchema } from './layout.js';
export * from './load.js';
export type { LogSourceConfig } from './log-source.js';
export * from './loopback.js';
export type { MysqlSourceConfig } from './mysql-source.js';
export { type MysqlAddress, type MysqlTls, parseMysqlUrl } from './mysql-url.js';
export * from './quoted.js';
export type { Address } from './scalars.js';
export type { ConsoleConfig, ProbesConfig } from './serving.js';
export { passwordProblem } from './secure-config.js';
export {
  type JavaTls,
  type KerberosConfig,
  type KeyStore,
  type Protection,
  PROTECTIONS,
  type Secured,
} from './security.js';
export { describedServer } from './server-settings.js';
export type { ServerUrl, ZooKeeperDiscovery } from './server-url.js';
export type { AzureAccount, GcsConfig, S3Config, StorageConfig } from './storage.js';
export * from './storage-settings.js';
export * from './text-format.js';
export * from './tls.js';
