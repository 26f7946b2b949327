import { type Config, HadoopSite, type HiveConfig } from '@millrace/config';
import { MillraceError } from '@millrace/core';

const URIS = 'hive.metastore.uris';

/** The Hive of a command that needs no config: from its properties, or else the config, or else hive-site.xml. */
export function hiveFromProperties(config: Config | undefined, properties: ReadonlyMap<string, string>): HiveConfig {
  const site = new HadoopSite(process.env, config?.kerberos, properties);
  const secured = (hive: HiveConfig): HiveConfig => ({ ...site.secureHive(hive), server: site.serverOf(hive) });
  if (config?.hive && !properties.has(URIS)) return secured(config.hive);
  const named = site.hive();
  if (named) return config?.hive ? secured({ ...config.hive, metastore: named.metastore }) : named;
  throw new MillraceError(
    'bad-usage',
    site.metastoreUris ? `${URIS} is not a list of thrift://host:port.` : 'No Hive metastore is named.',
    `Give the property ${URIS}, or \`hive\` in the config, or a hive-site.xml in HIVE_CONF_DIR or HADOOP_CONF_DIR.`,
  );
}
