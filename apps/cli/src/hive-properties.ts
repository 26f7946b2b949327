import { type Config, configSchema, HadoopSite, type HiveConfig } from '@millrace/config';
import { MillraceError } from '@millrace/core';

const URIS = 'hive.metastore.uris';

/** The Hive of a command that needs no config: from its properties, or else the config, or else hive-site.xml. */
export function hiveFromProperties(config: Config | undefined, properties: ReadonlyMap<string, string>): HiveConfig {
  const site = new HadoopSite(process.env, config?.kerberos, properties);
  const secured = (hive: HiveConfig): HiveConfig => ({ ...site.secureHive(hive), server: site.serverOf(hive) });
  if (config?.hive && !properties.has(URIS)) return secured(config.hive);
  const uris = site.metastoreUris;
  const named = { metastore: uris?.split(','), user: process.env.HADOOP_USER_NAME };
  const hive = configSchema.safeParse({ hive: named }).data?.hive;
  if (hive) return secured({ ...hive, ...config?.hive, metastore: hive.metastore });
  throw new MillraceError(
    'bad-usage',
    uris ? `${URIS} is not a list of thrift://host:port.` : 'No Hive metastore is named.',
    `Give the property ${URIS}, or \`hive\` in the config, or a hive-site.xml in HIVE_CONF_DIR or HADOOP_CONF_DIR.`,
  );
}
