/** What Helm makes of the chart. The campaign `kubernetes` installs it, and runs its pods. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema, parseConfig } from '@millrace/config';
import { packagePath } from '@millrace/stack';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { SERVICE_NAMES } from '../../apps/cli/src/services.js';
import { CHART, helm, render, VALUE_SETS, valuesOf } from '../support/kubernetes/helm.js';
import { allBlocks } from '../support/manual.js';

const yamlIn = (path) => parse(readFileSync(path, 'utf8'));
const find = (objects, kind, service) =>
  objects.find((object) => object.kind === kind && object.metadata.name === `rel-${service}`);
const workloadsIn = (objects) =>
  Object.fromEntries(objects.filter(({ spec }) => spec?.template).map((it) => [it.metadata.name.slice(4), it]));
const configOf = (objects, service) => find(objects, 'ConfigMap', service).data['millrace.yaml'];
const each = (object, change) => Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it, key)]));

test.each(Object.keys(VALUE_SETS))('%s passes the linter, and each service can read its config', async (set) => {
  await helm(['lint', CHART, '--strict', '--values', VALUE_SETS[set]]);
  const objects = await render(set);
  for (const [service, { spec }] of Object.entries(workloadsIn(objects))) {
    const env = Object.fromEntries(spec.template.spec.containers[0].env.map(({ name }) => [name, 'value']));
    const text = configOf(objects, service).replace(/\$\{file:[^}]+\}/g, (file) =>
      file.includes('.crt') ? '-----BEGIN STAND-IN-----' : 'value',
    );
    expect(parseConfig(text, service, { env, directory: '/' }).probes).toMatchObject({ port: 9464 });
  }
});

test("the manual's values render", async () => {
  const [{ body: first }, ...others] = allBlocks('yaml values');
  expect(Object.keys(workloadsIn(await render(undefined, first)))).toContain('mysql-source');
  for (const { body } of others)
    expect(await render(body.includes('log-source') ? 'node-logs' : 'mirror', body)).not.toEqual([]);
});

test('the chart knows every service, every section of the config, and the version', () => {
  const services = yamlIn(join(CHART, 'services.yaml'));
  expect(new Set(Object.keys(services))).toEqual(new Set(SERVICE_NAMES));
  const given = Object.values(services).flatMap(({ sections }) => sections);
  const setByTheChart = ['sources', 'sinks', 'logLevel', 'probes', 'cacheDirectory'];
  expect(new Set([...given, ...setByTheChart])).toEqual(new Set(Object.keys(configSchema.shape)));
  expect(yamlIn(join(CHART, 'Chart.yaml')).appVersion).toBe(yamlIn(packagePath('package.json')).version);
});

describe('with every service', () => {
  let objects;
  beforeAll(async () => void (objects = await render('secured')));

  test('each pod has only the secrets that it uses', () => {
    const secrets = each(workloadsIn(objects), ({ spec: { template } }) => {
      const { volumes, containers } = template.spec;
      const files = volumes
        .flatMap(({ projected }) => projected?.sources ?? [])
        .map(({ secret }) => secret.items[0].path);
      const variables = containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
      return new Set([...files, ...variables.map(({ name, key }) => `${name}/${key}`)]);
    });
    const also = (...own) => new Set(['company-ca/ca.crt', 'kafka/password', 'registry/password', ...own]);
    expect(secrets).toEqual({
      'mysql-source': also('erp/hash-key', 'erp/password'),
      'log-source': also(),
      'drift-detector': also('kerberos/keytab'),
      'acid-ingester': also('kerberos/keytab'),
      'hdfs-sink': also('kerberos/keytab'),
      verifier: also('erp/hash-key', 'erp/password', 'kerberos/keytab'),
      console: also(),
    });
    expect(objects.map(({ kind }) => kind)).not.toContain('Secret');
  });

  test('each pod may reach only its servers, and be reached only on its ports', () => {
    const ports = (rules) => [...new Set(rules.flatMap((rule) => rule.ports.map(({ port }) => port)))].join(' ');
    expect(
      each(workloadsIn(objects), (_, service) => {
        const { ingress, egress } = find(objects, 'NetworkPolicy', service).spec;
        return `${ports(ingress)} > ${ports(egress)}`;
      }),
    ).toEqual({
      'mysql-source': '9464 > 53 9093 3306 8081',
      'log-source': '9464 > 53 9093 8081',
      'drift-detector': '9464 > 53 9083 9093 88 8081',
      'acid-ingester': '9464 > 53 9871 9865 9083 9093 88 8081',
      'hdfs-sink': '9464 > 53 9871 9865 9083 9093 88 8081',
      verifier: '9464 > 53 9871 9865 9083 9093 88 3306 8081',
      console: '9464 8470 > 53 9093 8081',
    });
  });

  test("KEDA owns a sink's replicas, and watches each of its groups", () => {
    const { scaleTargetRef, triggers } = find(objects, 'ScaledObject', 'acid-ingester').spec;
    expect(find(objects, scaleTargetRef.kind, 'acid-ingester').spec).not.toHaveProperty('replicas');
    expect(triggers.map(({ metadata }) => metadata)).toMatchObject(
      ['millrace.history', 'millrace.warehouse'].map((consumerGroup) => ({
        consumerGroup,
        bootstrapServers: 'kafka-0.data:9093,kafka-1.data:9093',
        lagThreshold: '200000',
      })),
    );
    expect(find(objects, 'ScaledObject', 'hdfs-sink').spec.triggers[0].metadata.lagThreshold).toBe('2000000');
  });

  test('the alerts and the dashboard arrive as they are written', () => {
    expect(find(objects, 'PrometheusRule', 'alerts').spec).toEqual(yamlIn(join(CHART, 'monitoring/alerts.yaml')));
    expect(JSON.parse(find(objects, 'ConfigMap', 'dashboard').data['millrace.json'])).toEqual(
      yamlIn(join(CHART, 'monitoring/dashboard.json')),
    );
  });

  test('a changed setting restarts only the services that have it', async () => {
    const changed = workloadsIn(await render('secured', { config: { sinks: { lake: { format: 'orc' } } } }));
    const restarted = Object.entries(workloadsIn(objects)).filter(
      ([service, { spec }]) => JSON.stringify(spec.template) !== JSON.stringify(changed[service].spec.template),
    );
    expect(restarted.map(([service]) => service).sort()).toEqual(['console', 'drift-detector', 'hdfs-sink']);
  });
});

test('text and numbers reach a service unchanged', async () => {
  const source = { ...valuesOf('node-logs').config.sources.devices, paths: ['/a: #{{ .b }} <é🙂>\n\\', '$${C}'] };
  const values = { config: { sources: { devices: { ...source, maxRecordBytes: 16_777_216 } } } };
  expect(parse(configOf(await render('node-logs', values), 'log-source')).sources.devices).toEqual({
    ...values.config.sources.devices,
    instance: '${MILLRACE_NODE_NAME}',
  });
});

test('a service with no work is left out, and no peers let nobody in', async () => {
  const values = { config: { sources: { erp: { verify: { every: 'never' } } } }, networkPolicy: { metricsFrom: [] } };
  const objects = await render('mirror', values);
  expect(Object.keys(workloadsIn(objects)).sort().join(' ')).toBe('acid-ingester console drift-detector mysql-source');
  expect(find(objects, 'NetworkPolicy', 'console').spec).toEqual({
    podSelector: expect.anything(),
    policyTypes: ['Ingress'],
  });
});

const log = (keys) => `config: { sources: { app: { type: log, paths: /a, ${keys} } } }`;

test.each([
  ['servces: {}', /'servces' not allowed/],
  ['services: { verifier: { replica: 1 } }', /'replica' not allowed/],
  ['config: { sinks: { warehouse: { databse: a } } }', /'databse'/],
  ['config: { probes: { port: 1 } }', /'probes' not allowed/],
  ['services: { mysql-source: { replicas: 2 } }', /mysql-source\/replicas.*maximum/],
  ['services: { log-source: { replicas: 2 } }', /log-source\/replicas.*maximum/],
  ['config: { sources: { erp: { url: "mysql://a:planted@b" } } }', /erp.url holds a secret/],
  ['config: { sources: { erp: { url: "jdbc:mysql://b?user=a&password=planted" } } }', /erp.url holds a secret/],
  ['config: { sources: { erp: { tls: { cert: a, key: planted } } } }', /tls.key holds a secret/],
  ['config: { hive: { password: planted } }', /hive.password holds a secret/],
  ['config: { storage: { azure: { lake: { key: planted } } } }', /lake.key holds a secret/],
  ['config: { hive: { user: "${WHO}" } }', /Add `variables.WHO/],
  [log('columns: { b: int, a: int }'), /Write them as a list/],
  [log('columns: [x: int, y: int]'), /for true or false/],
  [log('format: json'), /would see no files/],
  [`${log('format: json')}\nservices: { log-source: { logs: [{ mountPath: /a, hostPath: /a }] } }`, /needs `daemonSet/],
  ['networkPolicy: { egress: { kafka: [{}] } }', /could not reach hdfs/],
  ['monitoring: { rules: true }\nservices: { console: { enabled: false } }', /needs the console/],
])('%s is refused', async (values, message) => {
  const { stderr } = await render('mirror', values).catch((error) => error);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('planted');
});
