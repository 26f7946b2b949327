import {
  type Config,
  configPathOf,
  connectionOf,
  HadoopSite,
  type ImpalaConfig,
  loadConfig,
  loadOptionalConfig,
  storageSettings,
} from '@millrace/config';
import type { Logger } from '@millrace/core';
import type { HiveServer, Metastore } from '@millrace/hive';
import type { KafkaCluster, Registry } from '@millrace/kafka';
import { createLogger } from '@millrace/service/logger';
import type { Storage, WebHdfs } from '@millrace/storage';

/** One command's config and connections. Each is made when it is asked for, and all are closed at the end. */
export class Session {
  private loaded: Config | undefined;
  private log: Logger | undefined;
  private readonly opened: { close(): Promise<void> }[] = [];

  constructor(private readonly configFile: () => string | undefined) {}

  get configPath(): string {
    return configPathOf(this.configFile());
  }

  get config(): Config {
    return (this.loaded ??= loadConfig(this.configPath));
  }

  /** For commands that also work without one. */
  get optionalConfig(): Config | undefined {
    return (this.loaded ??= loadOptionalConfig(this.configFile()));
  }

  get logger(): Logger {
    return (this.log ??= createLogger(this.optionalConfig?.logLevel ?? 'info'));
  }

  async kafka(): Promise<KafkaCluster> {
    const { KafkaCluster } = await import('@millrace/kafka');
    return this.keep(new KafkaCluster(connectionOf(this.config, 'kafka'), this.logger));
  }

  async registry(): Promise<Registry> {
    const { Registry } = await import('@millrace/kafka');
    return new Registry(connectionOf(this.config, 'registry'));
  }

  async metastore(hive = connectionOf(this.config, 'hive')): Promise<Metastore> {
    const { Metastore } = await import('@millrace/hive');
    return this.keep(new Metastore(hive, this.logger));
  }

  async hiveServer(hive = connectionOf(this.config, 'hive')): Promise<HiveServer> {
    const { HiveServer } = await import('@millrace/hive');
    return this.keep(await HiveServer.connect(hive));
  }

  async impala(impala: ImpalaConfig): Promise<HiveServer> {
    const { HiveServer } = await import('@millrace/hive');
    return this.keep(await HiveServer.connectImpala(impala));
  }

  async hdfs(hdfs = connectionOf(this.config, 'hdfs')): Promise<WebHdfs> {
    const { WebHdfs } = await import('@millrace/storage');
    return this.keep(new WebHdfs(hdfs));
  }

  /** Files at any URL. `properties` are Hadoop's, from `-D` options. */
  async storage(properties?: ReadonlyMap<string, string>): Promise<Storage> {
    const { Storage } = await import('@millrace/storage');
    const settings = storageSettings(this.optionalConfig, properties);
    return this.keep(new Storage({ ...settings, user: (await this.kerberosUser(properties)) ?? settings.user }));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.opened.map((connection) => connection.close()));
  }

  /** Whose home a relative path is in. With no ticket there is no answer, and HDFS will say so if it is called. */
  private async kerberosUser(properties?: ReadonlyMap<string, string>): Promise<string | undefined> {
    const { kerberos, hdfs } = this.optionalConfig ?? {};
    if ((hdfs && hdfs.user !== 'hive') || !new HadoopSite(process.env, kerberos, properties).usesKerberos)
      return undefined;
    const { KerberosLogin } = await import('@millrace/network');
    return KerberosLogin.of(kerberos)
      .userName()
      .catch(() => undefined);
  }

  private keep<T extends { close(): Promise<void> }>(connection: T): T {
    this.opened.push(connection);
    return connection;
  }
}
