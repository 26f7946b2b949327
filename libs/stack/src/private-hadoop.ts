import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import type { Daemon } from './native/daemon.js';
import { launchDataNode, launchNameNode, type OtherSite } from './native/hdfs.js';
import { createMetastoreTables, HIVE_SERVER, launchHive, METASTORE } from './native/hive.js';
import { QUICK_START } from './native/recipe.js';
import { HOST, PORT_NAMES, type Ports, securedSites } from './native/secured-sites.js';
import { type Settings, siteFile } from './native/site-file.js';
import { settingsPath } from './paths.js';
import type { PrivateKdc } from './private-kdc.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { isListening, LOOPBACK } from './probes.js';

export interface SecuredHadoopOptions {
  readonly kdc: PrivateKdc;
  /** An empty folder for the site files, which clients may take for HADOOP_CONF_DIR. */
  readonly folder: string;
  /** PKCS12. The certificate is for `localhost`. */
  readonly keyStore: Buffer;
  readonly trustStore: Buffer;
  readonly storePassword: string;
  /** Of a private MySQL, for the metastore's database. */
  readonly mysqlPort: number;
  /** Over the usual ones, by the name of the site file. */
  readonly settings?: Readonly<Record<string, Settings>>;
}

/** HDFS and Hive on loopback, with Kerberos, TLS and permissions on. Each server is started when it is asked for. */
export class SecuredHadoop {
  private readonly servers: PrivateServer[] = [];

  private constructor(
    private readonly options: SecuredHadoopOptions,
    readonly ports: Ports,
    /** Of hdfs/localhost, which is the superuser, hive/localhost and HTTP/localhost. */
    readonly keytab: string,
  ) {}

  static async configure(options: SecuredHadoopOptions): Promise<SecuredHadoop> {
    const { kdc, folder, storePassword, mysqlPort, settings } = options;
    const free = await Promise.all(PORT_NAMES.map(async (name) => [name, await getPort({ host: LOOPBACK })]));
    const ports = Object.fromEntries(free) as Ports;
    const keytab = await kdc.addPrincipals(...['hdfs', 'hive', 'HTTP'].map((service) => `${service}/${HOST}`));
    const [keyStore, trustStore] = [join(folder, 'keystore.p12'), join(folder, 'truststore.p12')];
    await Promise.all([writeFile(keyStore, options.keyStore), writeFile(trustStore, options.trustStore)]);
    const sites = securedSites(ports, { keytab, keyStore, trustStore, storePassword }, mysqlPort);
    for (const [name, site] of Object.entries(sites)) {
      const base = name.startsWith('ssl-') ? undefined : await readFile(settingsPath(name), 'utf8');
      await writeFile(join(folder, name), siteFile({ ...site, ...settings?.[name] }, base));
    }
    return new SecuredHadoop(options, ports, keytab);
  }

  /** HDFS is empty, and Hive needs its /warehouse and /tmp. */
  startNameNode(): Promise<PrivateServer> {
    return this.start('namenode', [this.ports.web], launchNameNode);
  }

  startDataNode(): Promise<PrivateServer> {
    return this.start('datanode', [this.ports.dataNode], launchDataNode);
  }

  startMetastore(): Promise<PrivateServer> {
    return this.start('metastore', [this.ports.metastore], async (daemon, site) => {
      await createMetastoreTables(daemon.log, this.options.mysqlPort);
      await launchHive(daemon, '512m', METASTORE, site);
    });
  }

  /** `settings` are for this one alone; with other ports, several may run. `ports` are those that it opens. */
  startHiveServer(settings: Settings = {}, ports = [this.ports.hiveServer]): Promise<PrivateServer> {
    const properties = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
    return this.start('hiveserver', ports, (daemon, site) =>
      launchHive(daemon, '1g', HIVE_SERVER, { ...site, options: [...site.options, ...properties] }),
    );
  }

  async remove(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.remove()));
  }

  private async start(
    name: string,
    ports: readonly number[],
    launch: (daemon: Daemon, site: OtherSite) => Promise<void>,
  ): Promise<PrivateServer> {
    const { kdc, folder } = this.options;
    const site = { folder, options: [QUICK_START, `-Djava.security.krb5.conf=${kdc.config}`] };
    const server = await startPrivately({
      name,
      port: ports[0],
      launch: async (daemon) => {
        await mkdir(join(daemon.folder, 'tmp'), { recursive: true });
        await launch(daemon, site);
      },
      isReady: async () => (await Promise.all(ports.map(isListening))).every(Boolean),
    });
    this.servers.push(server);
    return server;
  }
}
