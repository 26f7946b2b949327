/** The chart on a real control plane. docs/kubernetes.md says what stands in for the rest. */
import { appendFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { STACK_CONFIG, startKubernetes } from '@millrace/stack';
import { beforeAll, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { apiOf, createRestrictedNamespace, declareKind } from '../support/kubernetes/api.js';
import { CHART, helm, VALUE_SETS } from '../support/kubernetes/helm.js';
import { Kubelet } from '../support/kubernetes/kubelet.js';
import { eventually, kafka, Scenario } from '../support/scenario.js';
import { eventFaults, numbers, Workload } from '../support/workload.js';

const NODES = ['node-a.example', 'node-b'];

let api;
let kubeconfig;

beforeAll(async () => {
  const cluster = await startKubernetes();
  [api, kubeconfig] = [apiOf(cluster.api), cluster.kubeconfig];
  for (const name of NODES) {
    await api('POST', '/api/v1/nodes', { metadata: { name, labels: { pool: 'data' } } });
    // A new node is tainted until its kubelet reports.
    await api('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: [] } });
  }
  await declareKind(api, 'keda.sh', 'v1alpha1', 'ScaledObject');
  for (const kind of ['PodMonitor', 'PrometheusRule']) await declareKind(api, 'monitoring.coreos.com', 'v1', kind);
  return () => cluster.remove();
});

const release = (namespace, verb, args, values) =>
  helm([verb, 'rel', CHART, '--namespace', namespace, ...args], { values, kubeconfig });

const podsIn = async (namespace) => (await api('GET', `/api/v1/namespaces/${namespace}/pods`)).items;
const serviceOf = ({ spec }) => spec.containers[0].name;

const SERVICES = {
  mirror: 'acid-ingester console drift-detector mysql-source verifier',
  'node-logs': 'console drift-detector hdfs-sink hdfs-sink log-source log-source',
  secured: 'acid-ingester console drift-detector hdfs-sink log-source mysql-source verifier',
};

test.each(Object.keys(VALUE_SETS))('%s installs, upgrades and rolls back at the restricted level', async (set) => {
  await createRestrictedNamespace(api, set);
  const values = ['--values', VALUE_SETS[set]];
  expect((await release(set, 'install', values)).stderr).toBe('');
  // The controllers make these from the templates, and the server admits or refuses each.
  await eventually(async () => expect((await podsIn(set)).map(serviceOf).sort().join(' ')).toBe(SERVICES[set]));

  expect((await release(set, 'upgrade', [...values, '--set', 'image.tag=next'])).stderr).toBe('');
  await eventually(async () => {
    expect((await podsIn(set)).map(({ spec }) => spec.containers[0].image).join()).toContain(':next');
  });
  await helm(['rollback', 'rel', '--namespace', set], { kubeconfig });
  await helm(['uninstall', 'rel', '--namespace', set], { kubeconfig });
  await eventually(async () => expect(await podsIn(set)).toEqual([]));
});

test.each([
  ['hostPath', 'hostPath', { logs: [{ mountPath: '/logs', hostPath: '/var/log' }] }],
  ['root', 'runAsUser=0', { securityContext: { runAsUser: 0 } }],
])('the restricted level refuses a pod with %s', async (name, cause, settings) => {
  const namespace = name.toLowerCase();
  await createRestrictedNamespace(api, namespace);
  const values = { services: { 'log-source': settings } };
  expect((await release(namespace, 'install', ['--values', VALUE_SETS['node-logs']], values)).stderr).toContain(cause);

  await eventually(async () => expect((await podsIn(namespace)).map(serviceOf)).toContain('drift-detector'));
  const { template } = (await api('GET', `/apis/apps/v1/namespaces/${namespace}/daemonsets/rel-log-source`)).spec;
  await expect(
    api('POST', `/api/v1/namespaces/${namespace}/pods`, { metadata: { name: 'bad' }, spec: template.spec }),
  ).rejects.toThrow(new RegExp(`violates PodSecurity "restricted.*${cause}`));
  expect((await podsIn(namespace)).map(serviceOf)).not.toContain('log-source');
  await helm(['uninstall', 'rel', '--namespace', namespace], { kubeconfig });
});

const ROWS = 5000;
const PASSWORD = 'planted/p@ss$word';

function valuesFor({ name }, replicas, close = { age: '2s' }) {
  const sink = { type: 'acid', topics: [`${name}.*`], database: name, commitInterval: '500ms' };
  return {
    config: {
      ...STACK_CONFIG,
      kafka: { ...STACK_CONFIG.kafka, topics: { partitions: 6 } },
      console: { host: '${MILLRACE_POD_IP}' },
      sources: {
        [name]: {
          type: 'mysql',
          url: 'mysql://${LOGIN}:${file:/secrets/mysql/password}@127.0.0.1:3306',
          tables: [`${name}.*`],
          verify: { tables: [`${name}.*`] },
        },
        [`${name}_log`]: {
          type: 'log',
          paths: ['/logs/*.log'],
          format: 'delimited',
          delimiter: '|',
          header: false,
          columns: [{ node: 'string' }, { line: 'int' }],
        },
      },
      sinks: {
        [name]: sink,
        [`${name}_events`]: { ...sink, mode: 'append', table: 'events' },
        [`${name}_files`]: { type: 'hdfs', topics: [`${name}_log`], database: name, table: 'logs', close },
      },
    },
    variables: { LOGIN: { secret: 'mysql', key: 'user' } },
    services: {
      'log-source': { daemonSet: true, logs: [{ mountPath: '/logs', claimName: 'logs' }] },
      'acid-ingester': { replicas, cache: { size: '1Gi' } },
      'hdfs-sink': { replicas },
    },
  };
}

/** Writes numbered lines on each node until it is stopped, and then gives them all. */
function writeLogs(kubelet) {
  const lines = [];
  let writing = true;
  const done = (async () => {
    for (; writing; await sleep(50)) {
      for (const node of NODES) {
        appendFileSync(join(kubelet.claimed('logs', node), `${lines.length % 7}.log`), `${node}|${lines.length}\n`);
        lines.push(`${node},${lines.length}`);
      }
    }
    return lines;
  })();
  const stop = () => ((writing = false), done);
  onTestFinished(stop);
  return stop;
}

/** Until each sink's group has so many members, and has committed since it had them. */
async function untilShared({ name }, members) {
  const admin = kafka.admin();
  const committed = async (groupId) =>
    (await admin.fetchOffsets({ groupId }))
      .flatMap(({ partitions }) => partitions)
      .reduce((sum, { offset }) => sum + Number(offset), 0);
  const untilMoving = async (group) => {
    await eventually(async () => {
      const [described] = (await admin.describeGroups([group])).groups;
      expect([described.state, described.members.length]).toEqual(['Stable', members]);
    });
    const before = await committed(group);
    await eventually(async () => expect(await committed(group)).toBeGreaterThan(before + 100));
  };
  await Promise.all(['', '_events', '_files'].map((suffix) => untilMoving(`millrace.${name}${suffix}`)));
  await admin.disconnect();
}

test('the pods carry every row once, while the sinks scale from 1 to 3 to 1 and configs change', async () => {
  const s = await Scenario.open();
  const namespace = 'flow';
  await s.sql(`
    CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t SELECT i, 0 FROM ${numbers(ROWS)};
    CREATE USER ${s.name} IDENTIFIED BY '${PASSWORD}';
    GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${s.name}; GRANT SELECT ON ${s.name}.* TO ${s.name}`);
  onTestFinished(() => s.sql(`DROP USER ${s.name}`));
  await createRestrictedNamespace(api, namespace);
  const secret = { metadata: { name: 'mysql' }, stringData: { user: s.name, password: PASSWORD } };
  await api('POST', `/api/v1/namespaces/${namespace}/secrets`, secret);

  const kubelet = new Kubelet(api, { namespace, nodes: NODES, directory: s.directory });
  const everyPod = () => [...kubelet.pods.values()];
  onTestFinished(() => kubelet.stop());
  onTestFailed(() =>
    everyPod().forEach(({ pod, container }) => console.error(pod.metadata.name, container.output.slice(-1500))),
  );
  const deploy = (values) => release(namespace, 'upgrade', ['--install', '--wait', '--timeout=150s'], values);
  const startsOf = (service) => everyPod().filter(({ pod }) => serviceOf(pod) === service).length;

  const stopLogs = writeLogs(kubelet);
  await deploy(valuesFor(s, 1));
  await eventually(async () => expect(await s.count('events')).toBe(ROWS));
  const workload = new Workload(s, ROWS);
  await untilShared(s, 1);
  for (const replicas of [3, 1]) {
    await deploy(valuesFor(s, replicas));
    await untilShared(s, replicas);
  }
  expect(['acid-ingester', 'hdfs-sink', 'mysql-source', 'log-source'].map(startsOf)).toEqual([3, 3, 1, 2]);

  // Only the services that have a changed setting start again, and each node goes on from its own checkpoint.
  const changed = valuesFor(s, 1, { age: '3s' });
  changed.config.sources[`${s.name}_log`].settle = '20s';
  await deploy(changed);
  await eventually(() =>
    expect(['acid-ingester', 'hdfs-sink', 'mysql-source', 'log-source'].map(startsOf)).toEqual([3, 4, 1, 4]),
  );
  await untilShared(s, 1);

  await workload.stop();
  const lines = await stopLogs();
  await eventually(async () => expect(await eventFaults(s, 'events', workload, ROWS)).toEqual([]));
  await eventually(() => s.expectMirror('t'));
  await eventually(async () =>
    expect((await s.query('SELECT node, line FROM $.logs')).map(String).sort()).toEqual(lines.toSorted()),
  );
  console.log(`${ROWS} rows, ${workload.ledger.length} changes and ${lines.length} lines; ${kubelet.pods.size} pods.`);

  // The commands that docs/kubernetes.md runs in pods.
  const inPod = async (service, ...args) => {
    const container = await kubelet.exec(service, args);
    expect(await container.ended, container.output).toBe(0);
    return container.output;
  };
  expect((await inPod('console', 'status')).match(/streaming/g)).toHaveLength(3);
  expect(await inPod('console', 'tail', s.topicOf('t'), '-n', '1')).toContain('"op"');
  expect(await inPod('verifier', 'verify')).toContain('equal');
  await inPod('verifier', 'resnapshot', 't');
  expect(await inPod('acid-ingester', 'offsets', 'show')).toContain('events');
  await inPod('hdfs-sink', 'dead-letters', 'list');
  await inPod('hdfs-sink', 'pause', 'logs');

  const [{ address }] = kubelet.live('console');
  const pageAs = (host) => new Promise((resolve) => get(`http://${address}:8470/`, { headers: { host } }, resolve));
  expect((await pageAs('rel-console.flow.svc:8470')).resume().statusCode).toBe(200);
  expect((await pageAs('other.example')).resume().statusCode).toBeGreaterThanOrEqual(400);
  expect(await (await fetch(`http://${address}:9464/metrics`)).text()).toContain(s.topicOf('t'));

  await helm(['uninstall', 'rel', '--namespace', namespace], { kubeconfig });
  await eventually(async () => expect(await podsIn(namespace)).toEqual([]));
  const unclean = everyPod().filter(({ container, stopping }) => container.code !== 0 || !stopping);
  expect(unclean.map(({ pod }) => pod.metadata.name)).toEqual([]);
  expect(everyPod().some(({ container }) => container.output.includes('planted'))).toBe(false);
});
