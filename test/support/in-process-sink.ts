import { connectionOf, loadConfig, sinksOfType } from '@millrace/config';
import { KafkaCluster, kafkaPorts, Registry } from '@millrace/kafka';
import { runHdfsSink } from '@millrace/tables';
import { expect, onTestFinished } from 'vitest';
import { quiet } from './scenario.js';

/** Gives what `run --once hdfs-sink` does, in this process, so that a test can set its clock and its store. */
export function inProcessSink(scenario, files) {
  const config = loadConfig(scenario.configFile);
  const topics = new KafkaCluster(connectionOf(config, 'kafka'), quiet);
  onTestFinished(() => topics.close());
  const context = {
    ...kafkaPorts(topics, quiet),
    files,
    logger: quiet,
    registry: new Registry(config.registry),
    metastore: scenario.metastore,
    board: { report() {} },
    sinks: sinksOfType(config.sinks, 'hdfs'),
  };
  return async () => expect(await runHdfsSink(context, { stop: new AbortController().signal, once: true })).toEqual([]);
}
