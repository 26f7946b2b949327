import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { runCommand, type Command } from '../commands.js';
import { javaPath } from '../downloads/java.js';
import { mavenJars } from '../downloads/maven.js';
import { settingsPath } from '../paths.js';
import { LOOPBACK } from '../probes.js';
import type { Daemon } from './daemon.js';
import { createOnce, jvm, type Recipe } from './recipe.js';

export function hadoopArtifacts(...modules: string[]): string[] {
  return modules.map((module) => `org.apache.hadoop:hadoop-${module}:3.3.6`);
}

export const hdfsJars = mavenJars('hdfs', hadoopArtifacts('common', 'hdfs', 'hdfs-client'));

/** Hadoop and Hive reach into these packages, which Java 17 closes. */
export const JAVA_OPENS = [
  ...['io', 'lang', 'lang.reflect', 'net', 'nio', 'text', 'time'].map((name) => `java.base/java.${name}`),
  ...['', '.concurrent', '.concurrent.atomic', '.regex'].map((name) => `java.base/java.util${name}`),
  'java.base/sun.nio.ch',
  'java.sql/java.sql',
].map((name) => `--add-opens=${name}=ALL-UNNAMED`);

/** The variables that the site files read. */
export function siteVariables(daemon: Daemon): Record<string, string> {
  return { STACK_BIND: LOOPBACK, STACK_DATA: daemon.folder };
}

/** The site files of a private cluster, which hide the stack's, and options for its JVMs. */
export interface OtherSite {
  readonly folder: string;
  readonly options: readonly string[];
}

export function settingsFolders(other?: OtherSite): string[] {
  return other ? [other.folder, settingsPath()] : [settingsPath()];
}

async function hdfsCommand(daemon: Daemon, mainClass: string, other?: OtherSite): Promise<Command> {
  // The jars hold no web pages, and a server will not start without their folders.
  for (const site of ['hdfs', 'datanode', 'static']) {
    await mkdir(join(daemon.folder, 'classes/webapps', site), { recursive: true });
  }
  const classpath = [...settingsFolders(other), join(daemon.folder, 'classes'), join(await hdfsJars(), '*')];
  const options = [...JAVA_OPENS, '-Xmx512m', ...(other?.options ?? []), '-cp', classpath.join(delimiter)];
  return jvm(daemon, ...options, `org.apache.hadoop.hdfs.server.${mainClass}`);
}

export async function launchNameNode(daemon: Daemon, other?: OtherSite): Promise<void> {
  const command = await hdfsCommand(daemon, 'namenode.NameNode', other);
  const env = siteVariables(daemon);
  await createOnce(join(daemon.folder, 'dfs'), () =>
    runCommand([...command, '-format', '-nonInteractive'], { log: daemon.log, env }),
  );
  await daemon.start(command, env);
}

export async function launchDataNode(daemon: Daemon, other?: OtherSite): Promise<void> {
  await daemon.start(await hdfsCommand(daemon, 'datanode.DataNode', other), siteVariables(daemon));
}

export const namenode: Recipe = { downloads: [javaPath, hdfsJars], start: launchNameNode };

export const datanode: Recipe = { downloads: [javaPath, hdfsJars], start: launchDataNode };
