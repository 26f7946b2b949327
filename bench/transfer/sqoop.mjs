import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { jdk8, mavenJars } from '@millrace/stack';
import { compileDriver } from '../javac.mjs';

/** Sqoop's own POM lists nothing that it needs. */
const sqoopJars = mavenJars(
  'sqoop',
  [
    'org.apache.sqoop:sqoop:1.4.7:hadoop260',
    'org.apache.hadoop:hadoop-client:2.10.2',
    'org.apache.avro:avro:1.8.1',
    'org.apache.avro:avro-mapred:1.8.1:hadoop2',
    'org.kitesdk:kite-data-core:1.1.0',
    'org.kitesdk:kite-data-mapreduce:1.1.0',
    'org.kitesdk:kite-hadoop-compatibility:1.1.0',
    'com.mysql:mysql-connector-j:8.4.0',
    'org.apache.commons:commons-lang3:3.4',
    'org.json:json:20090211',
    'org.slf4j:slf4j-reload4j:1.7.36',
  ],
  ['jdk.tools:*', 'log4j:log4j', 'org.slf4j:slf4j-log4j12'],
);

/** Jobs run in Sqoop's own process, and write to the local disk. */
const LOCAL_JOB = [
  'mapreduce.framework.name=local',
  'fs.defaultFS=file:///',
  'io.file.buffer.size=131072',
  'mapreduce.client.completion.pollinterval=50',
  'mapreduce.client.progressmonitor.pollinterval=50',
].map((property) => `-D${property}`);

const LOGGING = `log4j.rootLogger=WARN, stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.Target=System.err
log4j.appender.stderr.layout=org.apache.log4j.SimpleLayout
`;

/** Sqoop 1.4.7 on Java 8, in one JVM that stays warm. Its classes are compiled into `folder`. */
export async function startSqoop(folder, { logger, zone = 'UTC' } = {}) {
  const [bin, jars] = [join(await jdk8(logger), 'bin'), await sqoopJars(logger)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'log4j.properties'), LOGGING);
  const path = ['-cp', `${folder}:${jars}/*`];
  compileDriver(bin, path, folder, join(import.meta.dirname, 'SqoopDriver.java'));
  const log = join(folder, 'sqoop.log');
  const errors = openSync(log, 'a');
  const flags = ['-Xmx1g', '-XX:+UseParallelGC', '-Dfile.encoding=UTF-8', `-Duser.timezone=${zone}`];
  const child = spawn(join(bin, 'java'), [...flags, `-Djava.io.tmpdir=${folder}`, ...path, 'SqoopDriver'], {
    cwd: folder,
    env: { ...process.env, HADOOP_MAPRED_HOME: jars },
    stdio: ['pipe', 'pipe', errors],
  });
  closeSync(errors);
  const exit = once(child, 'exit');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    pid: child.pid,
    log,
    async run(tool, ...args) {
      const all = [tool, ...LOCAL_JOB, `-Dhadoop.tmp.dir=${folder}/hadoop`, ...args];
      child.stdin.write(`${all.map((arg) => Buffer.from(arg).toString('base64')).join(' ')}\n`);
      for (let stdout = ''; ;) {
        const { value: line, done } = await lines.next();
        if (done) throw new Error(`Sqoop has ended; see ${log}`);
        // Parquet's logging may leave a line unfinished.
        const [ended, code, cpu, wall] = /#ended (\S+) (\S+) (\S+)$/.exec(line) ?? [];
        if (ended) return { code: Number(code), stdout, cpuSeconds: cpu / 1e9, seconds: wall / 1e9 };
        stdout += `${line}\n`;
      }
    },
    async stop() {
      child.kill();
      await exit;
    },
  };
}
