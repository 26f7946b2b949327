/** Culvert needs no config. A flag comes first, then the config if there is one, then Hadoop's files, then what is usual. */
import { type Config, configSchema, HadoopSite, type HdfsConfig, type HiveConfig, webHdfsUrls } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import type { CulvertFlags } from './flags.js';

function section<Name extends 'hive' | 'hdfs'>(name: Name, settings: object, flag: string): NonNullable<Config[Name]> {
  const { data, error } = configSchema.safeParse({ [name]: { user: process.env.HADOOP_USER_NAME, ...settings } });
  const parsed = data?.[name];
  if (parsed) return parsed;
  throw new MillraceError('bad-usage', `${flag} is not valid: ${error?.issues[0].message}.`, 'Correct it.');
}

export function hiveAddresses({ metastoreUrl, serverUrl }: CulvertFlags, config: Config | undefined): HiveConfig {
  const site = new HadoopSite(process.env, config?.kerberos);
  const metastore = (metastoreUrl ?? site.metastoreUris ?? 'thrift://localhost:9083').split(',');
  const given = section('hive', { metastore, server: serverUrl }, '--metastore-url or --server-url');
  const hive = { ...given, ...config?.hive, ...(metastoreUrl && { metastore: given.metastore }) };
  return { ...site.secureHive(hive), server: given.server ?? site.serverOf(hive) };
}

export function hdfsAddresses({ webhdfsUrl }: CulvertFlags, config: Config | undefined, location: string): HdfsConfig {
  if (config?.hdfs && !webhdfsUrl) return config.hdfs;
  const urls = webhdfsUrl?.split(',') ?? webHdfsUrls(location, process.env.HADOOP_CONF_DIR);
  const given = section('hdfs', { urls }, '--webhdfs-url');
  return new HadoopSite(process.env, config?.kerberos).secureHdfs({ ...given, ...config?.hdfs, urls: given.urls });
}
