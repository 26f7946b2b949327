import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { outputOf, runCommand, type Command } from '../commands.js';
import { cached } from '../downloads/cache.js';
import { javaHome, javaPath } from '../downloads/java.js';
import { mavenArchive, mavenJars } from '../downloads/maven.js';
import { settingsPath } from '../paths.js';
import { LOOPBACK } from '../probes.js';
import { hiveTimeZone, portOf } from '../servers.js';
import type { Daemon } from './daemon.js';
import { hadoopArtifacts, hdfsJars, JAVA_OPENS, type OtherSite, settingsFolders, siteVariables } from './hdfs.js';
import { mysqlClientPath } from './mysql.js';
import { jvm, QUICK_START, type Recipe } from './recipe.js';

export const METASTORE = 'org.apache.hadoop.hive.metastore.HiveMetaStore';
export const HIVE_SERVER = 'org.apache.hive.service.server.HiveServer2';

const VERSION = '4.0.1';
const EXEC_JAR = `hive-exec-${VERSION}.jar`;

const jars = mavenJars(
  'hive',
  [
    ...['exec', 'service', 'standalone-metastore-server', 'jdbc'].map((it) => `org.apache.hive:hive-${it}:${VERSION}`),
    ...['api', 'dag', 'mapreduce', 'runtime-library', 'runtime-internals'].map(
      (it) => `org.apache.tez:tez-${it}:0.10.4`,
    ),
    ...hadoopArtifacts('client', 'common', 'hdfs', 'mapreduce-client-core', 'mapreduce-client-common', 'distcp'),
    'com.mysql:mysql-connector-j:8.4.0',
  ],
  [
    // Second copies of Hadoop and of the logging classes.
    'org.apache.hadoop:hadoop-client-api',
    'org.apache.hadoop:hadoop-client-runtime',
    'ch.qos.reload4j:*',
    'log4j:*',
    'org.slf4j:slf4j-log4j12',
    'org.slf4j:slf4j-reload4j',
    // Unused here, and mostly absent from Maven Central.
    'jdk.tools:*',
    'net.shibboleth.tool:*',
    'net.shibboleth.utilities:*',
    'org.apache.hbase:*',
    'org.opensaml:*',
    'org.pentaho:*',
  ],
);

const SCHEMA_SCRIPT = `apache-hive-metastore-${VERSION}-bin/scripts/metastore/upgrade/mysql/hive-schema-4.0.0.mysql.sql`;

const schemaFiles = mavenArchive(
  'metastore-schema',
  `org.apache.hive:hive-standalone-metastore-server:${VERSION}:tar.gz:bin`,
  SCHEMA_SCRIPT,
);

/** Hive, Tez, Hadoop, ORC and Hive's JDBC driver. */
export async function hiveClasspath(): Promise<string> {
  const folder = await jars();
  // The classes that hive-exec bundles must win. Tez needs one class that only reload4j has.
  const entries = [join(folder, EXEC_JAR), join(folder, '*')];
  return [...entries, join(await hdfsJars(), 'reload4j-1.2.22.jar')].join(delimiter);
}

/**
 * For every task, Tez copies the jar from which Hive's DagUtils was loaded. Tasks here share HiveServer2's classes and
 * need no copy, so that class gets a small jar of its own.
 */
const taskJar = cached('hive-task-jar', VERSION, async (folder, log, logger) => {
  const jar = join(await javaHome(logger), 'bin/jar');
  const member = 'org/apache/hadoop/hive/ql/exec/tez/DagUtils.class';
  const options = { log, cwd: folder };
  await mkdir(folder);
  await runCommand([jar, '--extract', '--file', join(await jars(logger), EXEC_JAR), member], options);
  await runCommand([jar, '--create', '--file', 'task.jar', member], options);
});

export async function createMetastoreTables(log: string, mysqlPort = portOf('mysql')): Promise<void> {
  const login = ['--no-defaults', '--user=root', `--host=${LOOPBACK}`, `--port=${mysqlPort}`];
  const client: Command = [await mysqlClientPath(), ...login, '--skip-column-names', '--execute'];
  // The script's last statement writes this row.
  if (await outputOf([...client, 'SELECT 1 FROM metastore.VERSION'])) return;
  const setUp = await readFile(settingsPath('metastore.sql'), 'utf8');
  await runCommand([...client, `${setUp}USE metastore;\nsource ${SCHEMA_SCRIPT}`], { log, cwd: await schemaFiles() });
}

export async function launchHive(daemon: Daemon, heap: string, mainClass: string, other?: OtherSite): Promise<void> {
  // Hive looks for Hadoop's launcher, but with these settings never calls it.
  await mkdir(join(daemon.folder, 'bin'), { recursive: true });
  await writeFile(join(daemon.folder, 'bin/hadoop'), '');
  const logging = settingsPath('log4j2.properties');
  const command = await jvm(
    daemon,
    ...JAVA_OPENS,
    QUICK_START,
    `-Xmx${heap}`,
    `-Duser.timezone=${hiveTimeZone()}`,
    `-Dlog4j.configurationFile=${logging}`,
    `-Dhive.log4j.file=${logging}`,
    ...(other?.options ?? []),
    '-cp',
    [...settingsFolders(other), join(await taskJar(), 'task.jar'), await hiveClasspath()].join(delimiter),
    mainClass,
  );
  await daemon.start(command, { ...siteVariables(daemon), HADOOP_HOME: daemon.folder, HADOOP_USER_NAME: 'hive' });
}

export const metastore: Recipe = {
  downloads: [javaPath, jars, taskJar, schemaFiles],
  async start(daemon) {
    await createMetastoreTables(daemon.log);
    await launchHive(daemon, '1g', METASTORE);
  },
};

export const hiveserver: Recipe = {
  downloads: [javaPath, jars, taskJar],
  start: (daemon) => launchHive(daemon, '3g', HIVE_SERVER),
};
