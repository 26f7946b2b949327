import { resolve } from 'node:path';
import type { Config } from './config.js';
import { HadoopSite } from './hadoop-site.js';
import { isLoopback } from './loopback.js';
import { defined } from './security.js';
import type { ServerUrl } from './server-url.js';
import type { Surroundings } from './substitute.js';

/** Joins `kerberos` and Hadoop's files to the sections that need them. Certificates that nothing would use are reported. */
export function withSecurity(
  config: Config,
  { env, directory }: Surroundings,
  report: (path: readonly string[], problem: string) => void,
): Config {
  const kerberos = config.kerberos && { ...config.kerberos, keytab: resolve(directory, config.kerberos.keytab) };
  const site = new HadoopSite(env, kerberos);
  const hive = config.hive && site.secureHive(config.hive);
  const hdfs = config.hdfs && site.secureHdfs(config.hdfs);
  const impala = config.impala && defined({ ...config.impala, kerberos });

  const isPlain = (server: ServerUrl | undefined): boolean => !!server && !(server.ssl ?? server.zooKeeper);
  if (config.hive?.tls && !hive?.metastoreTls && isPlain(hive?.server)) {
    report(['hive', 'tls'], 'nothing uses it; set hive.metastoreTls, or add ;ssl=true to hive.server');
  }
  if (impala?.tls && isPlain(impala.server)) report(['impala', 'tls'], 'nothing uses it; add ;SSL=1 to impala.server');
  if (config.hdfs?.tls && config.hdfs.urls.some((url) => url.startsWith('http:'))) {
    report(['hdfs', 'tls'], 'it needs https:// in hdfs.urls');
  }
  for (const [name, section] of Object.entries({ hive, impala })) {
    const problem = section?.server && passwordProblem(section.server, section.password);
    if (problem) report([name, 'server'], problem);
  }
  return defined({ ...config, kerberos, hive, hdfs, impala });
}

/** What is wrong if the password could be read on the network, and the URL does not say that this is meant. */
export function passwordProblem(server: ServerUrl, password = server.password): string | undefined {
  if (!password || server.principal || server.ssl !== undefined || isLoopback(server.host)) return undefined;
  return 'the password would cross the network as plain text; add ;ssl=true, or ;ssl=false if the network is trusted';
}
