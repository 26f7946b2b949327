/** Joins Hadoop's files, the config and `-D` options, of which the later win. */
import { userInfo } from 'node:os';
import type { Config } from './config.js';
import type { HdfsConfig } from './hadoop.js';
import { hadoopProperties, type Properties, webHdfsUrls } from './hadoop-conf.js';
import { HadoopSite } from './hadoop-site.js';
import type { AzureAccount, GcsConfig, S3Config } from './storage.js';

type Lookup = (...keys: string[]) => string | undefined;

export interface StorageSettings {
  readonly defaultFs: string;
  /** Whose home a relative path is in. */
  readonly user: string;
  readonly gcs: GcsConfig;
  /** `root` is the scheme and authority of a location. */
  hdfs(root: string): HdfsConfig;
  s3(bucket: string): S3Config;
  /** `host` is such as `account.blob.core.windows.net`. */
  azure(host: string, container: string): AzureAccount;
}

const S3_LOGIN = ['accessKey', 'secretKey', 'sessionToken'] as const;
const AZURE_LOGIN = ['key', 'sasToken', 'tenantId', 'clientId', 'clientSecret'] as const;

export function storageSettings(
  config: Pick<Config, 'hdfs' | 'kerberos' | 'storage'> | undefined,
  options: Properties = new Map(),
  env: NodeJS.ProcessEnv = process.env,
): StorageSettings {
  const [site, given] = [lookupIn(hadoopProperties(env.HADOOP_CONF_DIR, 'core-site.xml')), lookupIn(options)];
  const storage = config?.storage;
  const user = config?.hdfs?.user ?? env.HADOOP_USER_NAME ?? userInfo().username;
  const defaultFs = (find: Lookup): string | undefined => find('fs.defaultFS', 'fs.default.name');
  const clusters = new Map<string, HdfsConfig>();
  const clusterAt = (root: string): HdfsConfig => {
    const [, secure, address] = /^(s?)webhdfs:\/\/(.+:\d+)$/.exec(root) ?? [];
    const hdfs = address
      ? { ...config?.hdfs, urls: [`http${secure}://${address}`], user }
      : (config?.hdfs ?? { urls: webHdfsUrls(root, env.HADOOP_CONF_DIR), user });
    return new HadoopSite(env, config?.kerberos, options).secureHdfs(hdfs);
  };
  return {
    user,
    defaultFs: defaultFs(given) ?? storage?.defaultFs ?? defaultFs(site) ?? (config?.hdfs ? 'hdfs:///' : 'file:///'),
    gcs: merged([gcsIn(site), storage?.gcs, gcsIn(given)], []),
    hdfs: (root) => clusters.get(root) ?? clusters.set(root, clusterAt(root)).get(root)!,
    s3: (bucket) => merged([s3In(site, bucket), storage?.s3, s3In(given, bucket)], S3_LOGIN),
    azure: (host, container) =>
      merged(
        [azureIn(site, host, container), storage?.azure?.[host.split('.')[0]], azureIn(given, host, container)],
        AZURE_LOGIN,
      ),
  };
}

function lookupIn(properties: Properties): Lookup {
  return (...keys) => keys.map((key) => properties.get(key)).find(Boolean);
}

/** The keys of a `login` are taken from one layer together, so that one's key never meets another's token. */
function merged<T extends object>(layers: readonly (T | undefined)[], login: readonly (keyof T)[]): Partial<T> {
  const result: Partial<T> = {};
  for (const layer of layers) {
    if (login.some((key) => layer?.[key] !== undefined)) for (const key of login) delete result[key];
    for (const key in layer) if (layer[key] !== undefined) result[key] = layer[key];
  }
  return result;
}

function s3In(find: Lookup, bucket: string): S3Config {
  const value = (key: string): string | undefined => find(`fs.s3a.bucket.${bucket}.${key}`, `fs.s3a.${key}`);
  const [endpoint, pathStyle] = [value('endpoint'), value('path.style.access')];
  const scheme = value('connection.ssl.enabled')?.toLowerCase() === 'false' ? 'http' : 'https';
  return {
    endpoint: endpoint && (endpoint.includes('://') ? endpoint : `${scheme}://${endpoint}`),
    region: value('endpoint.region'),
    pathStyle: pathStyle === undefined ? undefined : pathStyle.toLowerCase() === 'true',
    accessKey: value('access.key'),
    secretKey: value('secret.key'),
    sessionToken: value('session.token'),
  };
}

function azureIn(find: Lookup, host: string, container: string): AzureAccount {
  const hosts = [host, host.replace('.dfs.', '.blob.'), host.replace('.blob.', '.dfs.')];
  const value = (key: string): string | undefined =>
    find(...hosts.map((name) => `fs.azure.${key}.${name}`), `fs.azure.${key}`);
  return {
    key: value('account.key'),
    sasToken: value(`sas.${container}`) ?? value('sas.fixed.token'),
    tenantId: /^https:\/\/[^/]+\/([^/]+)/.exec(value('account.oauth2.client.endpoint') ?? '')?.[1],
    clientId: value('account.oauth2.client.id'),
    clientSecret: value('account.oauth2.client.secret'),
  };
}

function gcsIn(find: Lookup): GcsConfig {
  return {
    endpoint: find('fs.gs.storage.root.url')?.replace(/\/+$/, ''),
    keyFile: find('fs.gs.auth.service.account.json.keyfile', 'google.cloud.auth.service.account.json.keyfile'),
  };
}
