import { hadoopProperties, isTrue, type Properties, webHdfsUrls } from './hadoop-conf.js';
import { type HdfsConfig, hdfsSchema, type HiveConfig, hiveSchema } from './hadoop.js';
import { urlOf } from './scalars.js';
import { defined, type JavaTls, type KerberosConfig, type KeyStore } from './security.js';
import { siteServer } from './server-settings.js';
import type { ServerUrl } from './server-url.js';

type Environment = Readonly<Record<string, string | undefined>>;

/** What Hadoop's files say of security. The config wins over them, and so do a command's own properties. */
export class HadoopSite {
  constructor(
    private readonly env: Environment,
    private readonly kerberos: KerberosConfig | undefined,
    private readonly given: Properties = new Map(),
  ) {}

  /** Whether the user is the one whom Kerberos knows. */
  get usesKerberos(): boolean {
    const login = this.read('core-site.xml').get('hadoop.security.authentication');
    return this.kerberos !== undefined || login?.toLowerCase() === 'kerberos';
  }

  get metastoreUris(): string | undefined {
    return urisIn(new Map([...this.hiveSite(), ...this.given]));
  }

  /** In place of a `hive` section. */
  hive(): HiveConfig | undefined {
    const { data } = hiveSchema.safeParse({
      metastore: this.metastoreUris?.split(','),
      user: this.env.HADOOP_USER_NAME,
    });
    return data && { ...this.secureHive(data), server: this.serverOf(data) };
  }

  /** In place of an `hdfs` section. */
  hdfs(): HdfsConfig | undefined {
    const root = this.read('core-site.xml').get('fs.defaultFS');
    const urls = root?.startsWith('hdfs://') && webHdfsUrls(root, this.env.HADOOP_CONF_DIR);
    const { data } = hdfsSchema.safeParse({ urls, user: this.env.HADOOP_USER_NAME });
    return data && this.secureHdfs(data);
  }

  secureHdfs(hdfs: HdfsConfig): HdfsConfig {
    const named = this.read('hdfs-site.xml').get('dfs.web.authentication.kerberos.principal');
    // A NameNode may be told `*`, for every principal in its keytab.
    const principal = hdfs.principal ?? (named?.includes('/') ? named : undefined);
    return defined({ ...hdfs, principal, tls: withStores(hdfs.tls, this.clientStores()), kerberos: this.kerberos });
  }

  secureHive(hive: HiveConfig): HiveConfig {
    const site = this.siteOf(hive);
    const setting = (name: string): string | undefined =>
      site.get(`hive.metastore.${name}`) ?? site.get(`metastore.${name}`);
    const principal = isTrue(setting('sasl.enabled')) ? (setting('kerberos.principal') ?? 'hive/_HOST') : undefined;
    const trustStore = storeOf(setting('truststore.path'), setting('truststore.password'));
    const stores = site.size > 0 ? { ...this.clientStores(), ...defined({ trustStore }) } : {};
    return defined({
      ...hive,
      metastorePrincipal: hive.metastorePrincipal ?? principal,
      metastoreTls: hive.metastoreTls ?? (isTrue(setting('use.SSL')) || undefined),
      tls: withStores(hive.tls, stores),
      kerberos: this.kerberos,
    });
  }

  /** For tools that need no config: HiveServer2 is beside the metastore, unless something says otherwise. */
  serverOf(hive: HiveConfig): ServerUrl {
    return hive.server ?? siteServer(this.siteOf(hive), hive.metastore[0].host, hive.password);
  }

  /** A hive-site.xml that names only other metastores describes another cluster. */
  private siteOf({ metastore }: HiveConfig): Properties {
    const site = this.hiveSite();
    const hosts = urisIn(site)
      ?.split(',')
      .map((uri) => urlOf(uri.trim())?.hostname.toLowerCase());
    const applies = !hosts || metastore.some(({ host }) => hosts.includes(host.toLowerCase()));
    return new Map([...(applies ? site : []), ...this.given]);
  }

  private hiveSite(): Properties {
    const directories = [this.env.HADOOP_CONF_DIR, this.env.HIVE_CONF_DIR];
    return new Map(directories.flatMap((directory) => [...hadoopProperties(directory, 'hive-site.xml')]));
  }

  /** As in Hadoop, the key store is opened only where client certificates are asked for. */
  private clientStores(): JavaTls {
    const [core, hdfs] = [this.read('core-site.xml'), this.read('hdfs-site.xml')];
    const ssl = this.read(core.get('hadoop.ssl.client.conf') ?? 'ssl-client.xml');
    const store = (kind: string): KeyStore | undefined =>
      storeOf(...['location', 'password', 'keypassword'].map((name) => ssl.get(`ssl.client.${kind}.${name}`)));
    const mutual = isTrue(core.get('hadoop.ssl.require.client.cert')) || isTrue(hdfs.get('dfs.client.https.need-auth'));
    return defined({ trustStore: store('truststore'), keyStore: mutual ? store('keystore') : undefined });
  }

  private read(file: string): Properties {
    return new Map([...hadoopProperties(this.env.HADOOP_CONF_DIR, file), ...this.given]);
  }
}

function urisIn(site: Properties): string | undefined {
  return site.get('hive.metastore.uris') ?? site.get('metastore.thrift.uris');
}

function storeOf(...[path, password, keyPassword]: (string | undefined)[]): KeyStore | undefined {
  return path === undefined ? undefined : defined({ path, password, keyPassword });
}

function withStores(tls: JavaTls | undefined, stores: JavaTls): JavaTls | undefined {
  return Object.keys(stores).length > 0 ? { ...tls, ...stores } : tls;
}
