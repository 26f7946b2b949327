import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hive3Jars, jdk8, mavenJars, STACK_CONFIG } from '@millrace/stack';
import { compileDriver } from '../javac.mjs';
import { watch } from '../measure.mjs';
import { logger } from '../report.mjs';

/** Culvert's default. */
const ROWS_PER_COMMIT = 1_000_000;

/** Hive 4 publishes no hive-streaming on Maven Central. */
const streamingJar = mavenJars('hive-streaming', ['org.apache.hive:hive-streaming:3.1.3'], ['*:*']);

export const hiveStreaming = {
  name: 'hive_streaming',
  async command(args, input, folder) {
    const [bin, jars] = [join(await jdk8(logger), 'bin'), await hive3Jars(logger)];
    const path = [
      '-cp',
      [folder, `${jars}/hive-exec-3.1.3.jar`, `${await streamingJar(logger)}/*`, `${jars}/*`].join(':'),
    ];
    compileDriver(bin, path, folder, join(import.meta.dirname, 'StreamingDriver.java'));
    const flags = [
      '-Xms2g',
      '-Xmx2g',
      '-XX:+UseParallelGC',
      '-Dfile.encoding=UTF-8',
      `-DHADOOP_USER_NAME=${STACK_CONFIG.hdfs.user}`,
    ];
    return [
      join(bin, 'java'),
      ...flags,
      ...path,
      'StreamingDriver',
      STACK_CONFIG.hive.metastore[0],
      ...args,
      input.text,
    ];
  },
};

/** Runs a contender's driver, which shares `rows` among `tables` and prints its total after each commit. */
export async function drive({ name, command }, { database, tables, partition = '', codec, rows, input, folder }) {
  const log = join(folder, `${name}.log`);
  await writeFile(log, '');
  const perCommit = Math.min(ROWS_PER_COMMIT, rows > 10_000 ? rows / 4 : rows);
  const args = [database, tables, partition, codec, rows, perCommit].map(String);
  const progress = async () => Number((await readFile(log, 'utf8')).match(/(?<=^committed )\d+$/gm)?.at(-1) ?? 0);
  return watch({ command: await command(args, input, folder), log, progress });
}

export async function bytesIn(files, directory) {
  let bytes = 0;
  for (const entry of await files.list(directory))
    bytes += entry.directory ? await bytesIn(files, `${directory}/${entry.name}`) : entry.size;
  return bytes;
}
