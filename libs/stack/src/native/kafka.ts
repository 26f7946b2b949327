import { delimiter, join } from 'node:path';
import type { Logger } from '@millrace/core';
import { runCommand } from '../commands.js';
import { javaPath } from '../downloads/java.js';
import { mavenJars } from '../downloads/maven.js';
import { settingsPath } from '../paths.js';
import type { Daemon } from './daemon.js';
import { createOnce, jvm, type Recipe } from './recipe.js';

const jars = mavenJars('kafka', [
  'org.apache.kafka:kafka_2.13:4.1.1',
  'org.apache.kafka:kafka-tools:4.1.1',
  'org.apache.logging.log4j:log4j-slf4j-impl:2.24.3',
]);

/** The broker, Kafka Connect and the command-line tools, which log to stderr. */
export async function kafkaClasspath(logger?: Logger): Promise<string> {
  return [settingsPath(), join(await jars(logger), '*')].join(delimiter);
}

/** Formats the storage if it is new, with the further `formatting` options, and starts a broker. */
export async function launchKafka(
  daemon: Daemon,
  settingsFile: string,
  jvmOptions: readonly string[],
  formatting: readonly string[] = [],
): Promise<void> {
  const java = await jvm(daemon, ...jvmOptions, '-cp', await kafkaClasspath());
  const format = ['kafka.tools.StorageTool', 'format', '--cluster-id', 'millrace', '--config', settingsFile];
  await createOnce(join(daemon.folder, 'storage'), () =>
    runCommand([...java, ...format, ...formatting], { log: daemon.log, cwd: daemon.folder }),
  );
  await daemon.start([...java, 'kafka.Kafka', settingsFile]);
}

export const kafka: Recipe = {
  downloads: [javaPath, jars],
  start: (daemon) => launchKafka(daemon, settingsPath('kafka.properties'), ['-Xmx768m']),
};
