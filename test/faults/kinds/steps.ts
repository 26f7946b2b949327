/** The steps of each service's work, known by the requests that its proxies see. */
import { STEPS as FILE_STEPS } from '../../support/hdfs-trap.js';

const kafka = (name, apiKey, marker = '') => ({
  name,
  server: 'kafka',
  matches: (request) => request.length > 6 && request.readInt16BE(4) === apiKey && request.includes(marker),
});
const metastore = (name) => ({
  name,
  server: 'metastore',
  matches: (request) => request.includes(`${String.fromCharCode(name.length)}${name}`),
});
const hdfs = (name, server, pattern) => ({
  name,
  server,
  matches: (request) => pattern.test(request.toString('latin1', 0, 2000).replaceAll('%2F', '/')),
});

export const CHECKPOINT = kafka('the checkpoint', 0, 'millrace.checkpoints');
export const KAFKA_COMMIT = kafka('EndTxn', 26);
export const HIVE_COMMIT = metastore('commit_txn');
export const MANIFEST_COMMIT = hdfs('the manifest', 'namenode', FILE_STEPS.published.pattern);
export const UPLOAD = hdfs('an upload', 'datanode', /^PUT /);

const SOURCE = [kafka('AddPartitionsToTxn', 24), CHECKPOINT, KAFKA_COMMIT];

export const STEPS = {
  'mysql-source': SOURCE,
  'log-source': SOURCE,
  'drift-detector': ['lock', 'alter_table_req', 'commit_txn'].map(metastore),
  'acid-ingester': [
    ...['lock', 'allocate_table_write_ids'].map(metastore),
    UPLOAD,
    hdfs('a move', 'namenode', /op=RENAME/),
    HIVE_COMMIT,
    KAFKA_COMMIT,
  ],
  'hdfs-sink': [
    UPLOAD,
    MANIFEST_COMMIT,
    hdfs('a move', 'namenode', FILE_STEPS.moving.pattern),
    metastore('alter_partitions_req'),
    KAFKA_COMMIT,
  ],
};

/**
 * Stops an instance's work just before or just after the server does one of its steps. Gives the request to let go
 * of, and words for the moment. If the step does not come, any moment will do.
 */
export async function atSomeStep({ instance: { service, network }, random, patienceMs }) {
  const [step, after] = [random.pick(STEPS[service]), random.oneIn(2)];
  const request = await network.hold(step, patienceMs / 2);
  if (!request) return { moment: 'between steps' };
  if (after) await request.apply();
  return { request, moment: `${after ? 'after' : 'before'} ${step.name}` };
}
