import { LOOPBACK, pageMatches, replies } from './probes.js';

/** Each comes after the servers that it needs. */
export const SERVER_NAMES = ['mysql', 'kafka', 'registry', 'namenode', 'datanode', 'metastore', 'hiveserver'] as const;

export type ServerName = (typeof SERVER_NAMES)[number];

interface Server {
  /** The first is the one that Millrace uses. */
  readonly ports: readonly number[];
  readonly needs: readonly ServerName[];
  readonly isReady: (port: number) => Promise<boolean>;
}

/** ApiVersions v0 with no client id. */
export const KAFKA_HELLO = Buffer.from('\0\0\0\x0a\0\x12\0\0\0\0\0\x01\xff\xff', 'latin1');
/** The Thrift call getVersion(). */
const METASTORE_HELLO = Buffer.from('\x80\x01\0\x01\0\0\0\x0agetVersion\0\0\0\x01\0', 'latin1');
/** A SASL PLAIN login; the stack takes any password. */
const HIVESERVER_HELLO = Buffer.from('\x01\0\0\0\x05PLAIN\x05\0\0\0\x07\0hive\0x', 'latin1');

function hadoopReports(port: number, service: string, attribute: string, expected: RegExp): Promise<boolean> {
  const bean = `Hadoop:service=${service},name=${service}Info`;
  return pageMatches(`http://${LOOPBACK}:${port}/jmx?get=${bean}::${attribute}`, expected);
}

async function hdfsIsWritable(port: number): Promise<boolean> {
  return (
    (await hadoopReports(port, 'DataNode', 'BPServiceActorInfo', /RUNNING/)) &&
    hadoopReports(portOf('namenode'), 'NameNode', 'Safemode', /"Safemode" : ""/)
  );
}

export const SERVERS: Readonly<Record<ServerName, Server>> = {
  mysql: { ports: [3306], needs: [], isReady: (port) => replies(port) },
  kafka: { ports: [9092, 9093], needs: [], isReady: (port) => replies(port, KAFKA_HELLO) },
  registry: { ports: [8081], needs: [], isReady: () => pageMatches(`${STACK_CONFIG.registry.url}/subjects`, /^\[/) },
  namenode: { ports: [9870, 8020], needs: [], isReady: (port) => hadoopReports(port, 'NameNode', 'Version', /\d/) },
  datanode: { ports: [9864, 9866, 9867], needs: ['namenode'], isReady: hdfsIsWritable },
  metastore: { ports: [9083], needs: ['mysql', 'datanode'], isReady: (port) => replies(port, METASTORE_HELLO) },
  hiveserver: { ports: [10000], needs: ['metastore'], isReady: (port) => replies(port, HIVESERVER_HELLO) },
};

export function portOf(name: ServerName): number {
  return SERVERS[name].ports[0];
}

export function addressOf(name: ServerName): string {
  return `${LOOPBACK}:${portOf(name)}`;
}

export function isReady(name: ServerName): Promise<boolean> {
  return SERVERS[name].isReady(portOf(name));
}

/** `names` and all that they need, in starting order. */
export function withNeeds(names: readonly ServerName[]): ServerName[] {
  const wanted = new Set(names);
  for (const name of wanted) for (const needed of SERVERS[name].needs) wanted.add(needed);
  return SERVER_NAMES.filter((name) => wanted.has(name));
}

/** The connection sections of a config that uses the stack. */
export const STACK_CONFIG = {
  kafka: { brokers: [addressOf('kafka')] },
  registry: { url: `http://${addressOf('registry')}/apis/ccompat/v6` },
  hive: {
    metastore: [`thrift://${addressOf('metastore')}`],
    server: `jdbc:hive2://${addressOf('hiveserver')}`,
    user: 'hive',
  },
  hdfs: { urls: [`http://${addressOf('namenode')}`], user: 'hive' },
};

export const STACK_MYSQL_URL = `mysql://root@${addressOf('mysql')}`;

/**
 * Hive's timestamps have no zone, so right files read the same in any zone. Outside UTC, a file that would be
 * misread on a production cluster is misread here too.
 */
export function hiveTimeZone(): string {
  return process.env.MILLRACE_HIVE_TZ || 'America/Los_Angeles';
}
