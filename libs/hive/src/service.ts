/** The servers that this library calls, as its messages name them. */
import type { Address } from '@millrace/config';
import { MillraceError } from '@millrace/core';

export interface Service {
  /** As it is called in the middle of a sentence. */
  readonly name: string;
  readonly configKey: string;
  /** The remedies when it speaks TLS, or asks for a login, against what the config says. */
  readonly useTls: string;
  readonly useLogin: string;
}

export const METASTORE: Service = {
  name: 'the Hive metastore',
  configKey: 'hive.metastore',
  useTls: 'Set hive.metastoreTls to true.',
  useLogin: "Set hive.metastorePrincipal to the metastore's principal, such as hive/_HOST@EXAMPLE.COM.",
};

export const HIVE_SERVER: Service = {
  name: 'HiveServer2',
  configKey: 'hive.server',
  useTls: 'Add ;ssl=true to hive.server.',
  useLogin: "Check hive.user and hive.password. For Kerberos, give hive.server the server's ;principal=.",
};

export const IMPALA: Service = {
  name: 'Impala',
  configKey: 'impala.server',
  useTls: 'Add ;SSL=1 to impala.server.',
  useLogin: 'Check impala.user and impala.password. For Kerberos, give impala.server ;AuthMech=1 and its Krb options.',
};

export const ZOOKEEPER: Service = {
  name: 'ZooKeeper',
  configKey: 'hive.server',
  useTls: 'Add ;zooKeeperSSLEnable=true to hive.server.',
  useLogin: 'Let everyone read the namespace, as HiveServer2 does by default.',
};

/** Thrift's servers do so to a client that skips their login. */
export const TURNED_AWAY = 'the server closed the connection before its first answer';

export function sectionOf({ configKey }: Service): string {
  return configKey.split('.')[0];
}

export function titleOf({ name }: Service, { host, port }: Address): string {
  return `${name[0].toUpperCase()}${name.slice(1)} at ${host}:${port}`;
}

export function unreachable(service: Service, detail: string): MillraceError {
  const login = detail.includes(TURNED_AWAY) ? ` If so, it may ask for a login. ${service.useLogin}` : '';
  return new MillraceError(
    'unreachable',
    `Cannot reach ${service.name} at ${detail}.`,
    `Check that ${service.name} is running, and that ${service.configKey} names it.${login}`,
  );
}

/** What a reply that could not be read says of the server, by its first bytes: a TLS alert, a SASL refusal or HTTP. */
export function wrongProtocol(service: Service, title: string, reply: Buffer): MillraceError | undefined {
  const start = reply.toString('hex', 0, 3);
  if (start.startsWith('1503')) return new MillraceError('access-denied', `${title} speaks TLS.`, service.useTls);
  if (/^0[34]0000/.test(start))
    return new MillraceError('access-denied', `${title} asks for a login.`, service.useLogin);
  if (service === METASTORE || reply.toString('latin1', 0, 4) !== 'HTTP') return undefined;
  const remedy = `Add ;transportMode=http to ${service.configKey}, or name the binary port.`;
  return new MillraceError('server-settings', `${title} speaks HTTP.`, remedy);
}
