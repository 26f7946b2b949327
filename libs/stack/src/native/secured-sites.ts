/** What a secured cluster's site files add to the stack's. */
import { LOOPBACK } from '../probes.js';
import { REALM } from '../private-kdc.js';
import type { Settings } from './site-file.js';

/** A principal and a certificate hold a name, not an address. */
export const HOST = 'localhost';

export const PORT_NAMES = ['rpc', 'web', 'dataNode', 'metastore', 'hiveServer', 'hiveHttp'] as const;
export type Ports = Readonly<Record<(typeof PORT_NAMES)[number], number>>;

export interface Secrets {
  readonly keytab: string;
  /** Paths of PKCS12 stores. */
  readonly keyStore: string;
  readonly trustStore: string;
  readonly storePassword: string;
}

const principal = (service: string): string => `${service}/${HOST}@${REALM}`;

function stores(side: string, { keyStore, trustStore, storePassword }: Secrets): Settings {
  const kinds = Object.entries({ keystore: keyStore, truststore: trustStore });
  return Object.fromEntries(
    kinds.flatMap(([kind, location]) =>
      Object.entries({ location, password: storePassword, type: 'PKCS12' }).map(([name, value]) => [
        `ssl.${side}.${kind}.${name}`,
        value,
      ]),
    ),
  );
}

function coreSite(ports: Ports, { keytab }: Secrets): Settings {
  return {
    'fs.defaultFS': `hdfs://${HOST}:${ports.rpc}`,
    'hadoop.security.authentication': 'kerberos',
    // The metastore offers both. Its own calls to HDFS can do only the second.
    'hadoop.rpc.protection': 'privacy,authentication',
    'hadoop.user.group.static.mapping.overrides': 'hdfs=supergroup;hive=hive',
    'hadoop.security.group.mapping': 'org.apache.hadoop.security.NullGroupsMapping',
    'hadoop.http.authentication.type': 'kerberos',
    'hadoop.http.authentication.kerberos.principal': principal('HTTP'),
    'hadoop.http.authentication.kerberos.keytab': keytab,
  };
}

function hdfsSite(ports: Ports, { keytab }: Secrets): Settings {
  return {
    'dfs.permissions.enabled': true,
    'dfs.block.access.token.enable': true,
    'dfs.data.transfer.protection': 'authentication',
    'dfs.http.policy': 'HTTPS_ONLY',
    'dfs.namenode.https-address': `${HOST}:${ports.web}`,
    'dfs.datanode.https.address': `${LOOPBACK}:${ports.dataNode}`,
    'dfs.datanode.address': `${LOOPBACK}:0`,
    'dfs.datanode.ipc.address': `${LOOPBACK}:0`,
    'dfs.namenode.kerberos.principal': principal('hdfs'),
    'dfs.namenode.keytab.file': keytab,
    'dfs.datanode.kerberos.principal': principal('hdfs'),
    'dfs.datanode.keytab.file': keytab,
    'dfs.web.authentication.kerberos.principal': `HTTP/_HOST@${REALM}`,
    'dfs.web.authentication.kerberos.keytab': keytab,
  };
}

function hiveSite(ports: Ports, secrets: Secrets, mysqlPort: number): Settings {
  const { keytab, keyStore, trustStore, storePassword } = secrets;
  const authorization = 'org.apache.hadoop.hive.ql.security.authorization';
  const session = "sessionVariables=transaction_isolation='READ-COMMITTED',sql_log_bin=0";
  return {
    'javax.jdo.option.ConnectionURL': `jdbc:mysql://${LOOPBACK}:${mysqlPort}/metastore?${session}`,
    'hive.metastore.warehouse.dir': `hdfs://${HOST}:${ports.rpc}/warehouse/managed`,
    'hive.metastore.warehouse.external.dir': `hdfs://${HOST}:${ports.rpc}/warehouse/external`,
    'hive.metastore.uris': `thrift://${HOST}:${ports.metastore}`,
    'hive.metastore.port': ports.metastore,
    'hive.metastore.sasl.enabled': true,
    'hive.metastore.kerberos.principal': principal('hive'),
    'hive.metastore.kerberos.keytab.file': keytab,
    'hive.metastore.use.SSL': true,
    'hive.metastore.keystore.path': keyStore,
    'hive.metastore.keystore.password': storePassword,
    'hive.metastore.truststore.path': trustStore,
    'hive.metastore.truststore.password': storePassword,
    // The metastore then lets a user do to a table what HDFS lets it do to the table's directory.
    'hive.metastore.pre.event.listeners': `${authorization}.AuthorizationPreEventListener`,
    'hive.security.metastore.authorization.manager': `${authorization}.StorageBasedAuthorizationProvider`,
    'hive.server2.thrift.bind.host': HOST,
    'hive.server2.thrift.port': ports.hiveServer,
    'hive.server2.thrift.http.port': ports.hiveHttp,
    'hive.server2.authentication': 'KERBEROS',
    'hive.server2.authentication.kerberos.principal': principal('hive'),
    'hive.server2.authentication.kerberos.keytab': keytab,
    'hive.server2.enable.doAs': true,
    'hive.user.install.directory': '/user',
    'hive.server2.use.SSL': true,
    'hive.server2.keystore.path': keyStore,
    'hive.server2.keystore.password': storePassword,
    // Hadoop's input formats ask for tokens that YARN could renew.
    'yarn.resourcemanager.principal': principal('hive'),
  };
}

/** By the name of the file. */
export function securedSites(ports: Ports, secrets: Secrets, mysqlPort: number): Record<string, Settings> {
  return {
    'core-site.xml': coreSite(ports, secrets),
    'hdfs-site.xml': hdfsSite(ports, secrets),
    'hive-site.xml': hiveSite(ports, secrets, mysqlPort),
    'ssl-server.xml': stores('server', secrets),
    'ssl-client.xml': stores('client', secrets),
  };
}
