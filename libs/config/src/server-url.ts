/** The JDBC URLs of HiveServer2 and Impala, as Apache's driver and Cloudera's spell them. */
import { z } from 'zod';
import { JdbcOptions, UrlProblem } from './jdbc-options.js';
import { type Address, addressOf, urlOf } from './scalars.js';
import { defined, type JavaTls, type KeyStore, type Protection, PROTECTIONS, SERVICE_PRINCIPAL } from './security.js';

export interface ZooKeeperDiscovery {
  readonly ensemble: readonly Address[];
  readonly namespace: string;
  readonly tls?: JavaTls;
}

/** What the URL leaves unsaid has no key. */
export interface ServerUrl extends Address {
  readonly database?: string;
  readonly user?: string;
  readonly password?: string;
  /** False for a binary port with no login. */
  readonly sasl?: boolean;
  /** The server's, which asks for Kerberos. */
  readonly principal?: string;
  /** The least that will do. */
  readonly protection?: Protection;
  readonly ssl?: boolean;
  readonly tls?: JavaTls;
  readonly http?: boolean;
  readonly httpPath?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** OpenSession's configuration. */
  readonly session?: Readonly<Record<string, string>>;
  /** With this, the host and port are ZooKeeper's. */
  readonly zooKeeper?: ZooKeeperDiscovery;
}

export const ZOOKEEPER_PORT = 2181;
export const ZOOKEEPER_NAMESPACE = 'hiveserver2';

const FORM = /^jdbc:(hive2|impala):\/\/([^/;?#@]+)(?:\/([^/;?#@]*))?(;[^?#]*)?(?:\?([^#]*))?(?:#(.*))?$/is;

/** They tune a Java driver, or say what a file or another option shows. */
const WITHOUT_EFFECT = `applicationName cookieAuth cookieName fetchSize kerberosAuthType KrbAuthType keyStoreType
  kerberosEnableCanonicalHostnameCheck LogLevel LogPath retries retryInterval socketTimeout trustManagerFactoryAlgorithm
  trustStoreType twoWay UseNativeQuery zooKeeperKeystoreType zooKeeperTruststoreType`.split(/\s+/);

export function serverUrl(drivers: readonly string[], defaultPort: number): z.ZodType<ServerUrl, string> {
  const expected = `expected ${drivers.map((name) => `jdbc:${name}://host:port`).join(' or ')}, with or without /database and ;options`;
  return z.string(expected).transform((text, context) => {
    try {
      const [, driver = '', hosts, database, ...lists] = FORM.exec(text.trim()) ?? [];
      if (!drivers.includes(driver.toLowerCase())) throw new UrlProblem(expected);
      // The rest of a password would be sent as a setting, and the server's refusal would quote it.
      if (/(password|pwd)=[^;?#]*(#|\?(?!\w+\.))/i.test(text))
        throw new UrlProblem('write ? and # in a password as %3F and %23');
      const [options, settings, variables] = lists.map((list) => new JdbcOptions(list));
      const url: ServerUrl = {
        ...placeOf(hosts, options, defaultPort),
        database: database || undefined,
        ...loginOf(options, driver.toLowerCase() === 'impala'),
        ...transportOf(options, settings),
        session: sessionOf(options, settings, variables),
      };
      options.text(...WITHOUT_EFFECT);
      options.refuseRest();
      return defined(url);
    } catch (error) {
      if (!(error instanceof UrlProblem)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
      return z.NEVER;
    }
  });
}

/** Nothing if any of them is not `host` or `host:port`. */
export function addressesOf(hosts: string, defaultPort: number): Address[] | undefined {
  const urls = hosts.split(',').map((host) => urlOf(`tcp://${host.trim()}`));
  return urls.every((url) => url?.hostname) ? urls.map((url) => addressOf(url!, defaultPort)) : undefined;
}

function placeOf(hosts: string, options: JdbcOptions, defaultPort: number): ServerUrl {
  const discovers = options.choice(['none', 'zooKeeper'], 'serviceDiscoveryMode') === 'zooKeeper';
  const ensemble = addressesOf(hosts, discovers ? ZOOKEEPER_PORT : defaultPort);
  if (!ensemble) throw new UrlProblem('expected host:port after the //');
  if (!discovers && ensemble.length > 1) throw new UrlProblem('several hosts need serviceDiscoveryMode=zooKeeper');
  if (!discovers) return ensemble[0];
  const namespace = options.text('zooKeeperNamespace') ?? ZOOKEEPER_NAMESPACE;
  const stores = defined({
    trustStore: storeOf(options, ['zooKeeperTruststoreLocation'], ['zooKeeperTruststorePassword']),
    keyStore: storeOf(options, ['zooKeeperKeystoreLocation'], ['zooKeeperKeystorePassword']),
  });
  const tls = options.flag('zooKeeperSSLEnable') ? stores : undefined;
  return { ...ensemble[0], zooKeeper: defined({ ensemble, namespace, tls }) };
}

/** Impala's driver logs in only if told to, and Hive's unless told not to. */
function loginOf(options: JdbcOptions, isImpalaDriver: boolean): Partial<ServerUrl> {
  const mechanism = options.choice(['0', '1', '2', '3'], 'AuthMech') ?? (isImpalaDriver ? '0' : undefined);
  const auth = options.choice(['noSasl', 'none', 'ldap', 'kerberos'], 'auth');
  const [service, host, realm] = ['KrbServiceName', 'KrbHostFQDN', 'KrbRealm'].map((name) => options.text(name));
  const pieced = `${service ?? (isImpalaDriver ? 'impala' : 'hive')}/${host ?? '_HOST'}${realm ? `@${realm}` : ''}`;
  const principal = options.text('principal') ?? (mechanism === '1' || auth === 'kerberos' ? pieced : undefined);
  if (principal && !SERVICE_PRINCIPAL.test(principal)) throw new UrlProblem('principal must be service/host@REALM');
  const protection = options.choice(PROTECTIONS, 'saslQop', 'sasl.qop');
  return {
    user: options.text('user', 'UID'),
    password: options.text('password', 'PWD'),
    sasl: options.flag('UseSasl') ?? (auth === 'noSasl' || mechanism === '0' ? false : undefined),
    principal,
    protection,
  };
}

function transportOf(options: JdbcOptions, settings: JdbcOptions): Partial<ServerUrl> {
  const modes = ['binary', 'sasl', 'http'] as const;
  const olderMode = settings.choice(modes, 'hive.server2.transport.mode');
  const olderPath = settings.text('hive.server2.thrift.http.path');
  const mode = options.choice(modes, 'transportMode') ?? olderMode;
  const anyName = options.flag('CAIssuedCertsMismatch', 'CAIssuedCertNamesMismatch', 'AllowHostNameCNMismatch');
  const tls = defined<JavaTls>({
    trustStore: storeOf(options, ['sslTrustStore'], ['trustStorePassword', 'SSLTrustStorePwd']),
    keyStore: storeOf(options, ['sslKeyStore'], ['keyStorePassword', 'SSLKeyStorePwd']),
    verify: options.flag('AllowSelfSignedCerts') ? 'none' : anyName ? 'ca' : undefined,
  });
  const cookie = options.under('http.cookie.').map((pair) => pair.join('='));
  const headers = [...options.under('http.header.'), ...(cookie.length > 0 ? [['cookie', cookie.join('; ')]] : [])];
  if (headers.some(([name, value]) => !/^[\w.-]+$/.test(name) || /[^ -~]/.test(value))) {
    throw new UrlProblem('http.header. and http.cookie. options must be printable ASCII');
  }
  return {
    ssl: options.flag('ssl'),
    tls: unlessEmpty(tls),
    http: mode && mode === 'http',
    httpPath: options.text('httpPath') ?? olderPath,
    headers: unlessEmpty(Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]))),
  };
}

function sessionOf(options: JdbcOptions, settings: JdbcOptions, variables: JdbcOptions): ServerUrl['session'] {
  const entries = [
    ['hive.server2.proxy.user', options.text('hive.server2.proxy.user')],
    ['impala.doas.user', options.text('impala.doas.user')],
    ['set:hivevar:wmpool', options.text('wmPool')],
    ...settings.under('').map(([name, value]) => [`set:hiveconf:${name}`, value]),
    ...variables.under('').map(([name, value]) => [`set:hivevar:${name}`, value]),
  ];
  return unlessEmpty(defined(Object.fromEntries(entries) as Record<string, string>));
}

function storeOf(options: JdbcOptions, paths: string[], passwords: string[]): KeyStore | undefined {
  const [path, password] = [options.text(...paths), options.text(...passwords)];
  return path === undefined ? undefined : { path, password };
}

function unlessEmpty<T extends object>(values: T): T | undefined {
  return Object.keys(values).length > 0 ? values : undefined;
}
