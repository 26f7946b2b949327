/** HiveServer2's own settings, which hive-site.xml holds and ZooKeeper publishes. */
import { isTrue, type Properties } from './hadoop-conf.js';
import { HIVE_SERVER_PORT } from './hadoop.js';
import { defined } from './security.js';
import { addressesOf, type ServerUrl, ZOOKEEPER_NAMESPACE, ZOOKEEPER_PORT } from './server-url.js';

const HTTP_PORT = 10_001;

/**
 * The server that `settings` describe, on `host` unless they name one. What `url` says wins. A password is for a login
 * other than Kerberos, which a server may offer beside it.
 */
export function describedServer(settings: Properties, host: string, url: Partial<ServerUrl>): ServerUrl {
  const setting = (name: string): string | undefined => settings.get(`hive.server2.${name}`);
  const http = url.http ?? setting('transport.mode')?.toLowerCase() === 'http';
  const logins = (setting('authentication') ?? '').toUpperCase().split(/\s*,\s*/);
  const usesKerberos = logins.includes('KERBEROS') && (logins.length === 1 || url.password === undefined);
  const bound = setting('thrift.bind.host');
  const described = defined({
    http,
    httpPath: setting('thrift.http.path'),
    ssl: isTrue(setting('use.SSL')),
    sasl: !logins.includes('NOSASL'),
    principal: usesKerberos ? setting('authentication.kerberos.principal') : undefined,
  });
  return {
    ...described,
    ...defined({ ...url, zooKeeper: undefined }),
    host: bound && bound !== '0.0.0.0' ? bound : host,
    port: Number(http ? (setting('thrift.http.port') ?? HTTP_PORT) : (setting('thrift.port') ?? HIVE_SERVER_PORT)),
  };
}

/** From hive-site.xml, which may send its reader to ZooKeeper. */
export function siteServer(site: Properties, host: string, password: string | undefined): ServerUrl {
  const quorum =
    isTrue(site.get('hive.server2.support.dynamic.service.discovery')) && site.get('hive.zookeeper.quorum');
  const ensemble = quorum && addressesOf(quorum, Number(site.get('hive.zookeeper.client.port') ?? ZOOKEEPER_PORT));
  if (!ensemble) return describedServer(site, host, { password });
  const namespace = site.get('hive.server2.zookeeper.namespace') ?? ZOOKEEPER_NAMESPACE;
  const tls = isTrue(site.get('hive.zookeeper.ssl.client.enable')) ? {} : undefined;
  // TLS that the file asks for is kept, whatever ZooKeeper says.
  const ssl = isTrue(site.get('hive.server2.use.SSL')) || undefined;
  return defined({ ...ensemble[0], ssl, zooKeeper: { ensemble, namespace, tls } });
}
