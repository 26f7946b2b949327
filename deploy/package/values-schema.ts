/** The source of the chart's values.schema.json. `npm run generate` writes it. */
import { configJsonSchema } from '@millrace/config';

type Schema = Record<string, unknown>;

const text = { type: 'string' };
const flag = { type: 'boolean' };
const atLeast = (minimum: number): Schema => ({ type: 'integer', minimum });
const listOf = (items: Schema): Schema => ({ type: 'array', items });
const mapOf = (values: Schema): Schema => ({ type: 'object', additionalProperties: values });

/** A part of Kubernetes' own API, which its server checks. */
const native = { type: 'object' };

function object(properties: Record<string, Schema>, required: string[] = []): Schema {
  return { type: 'object', additionalProperties: false, properties, ...(required.length > 0 && { required }) };
}

const exactly = (properties: Record<string, Schema>): Schema => object(properties, Object.keys(properties));

const POD = {
  annotations: mapOf(text),
  labels: mapOf(text),
  serviceAccountName: text,
  priorityClassName: text,
  nodeSelector: mapOf(text),
  affinity: native,
  tolerations: listOf(native),
  topologySpreadConstraints: listOf(native),
  env: listOf(native),
  volumes: listOf(native),
  volumeMounts: listOf(native),
  securityContext: native,
};

const SINGLE = { ...POD, enabled: flag, resources: native, replicas: { ...atLeast(0), maximum: 1 } };

const SINK = {
  ...SINGLE,
  replicas: atLeast(0),
  maxUnavailable: { anyOf: [atLeast(1), { type: 'string', pattern: '^[1-9][0-9]*%$' }] },
  autoscaling: object({
    enabled: flag,
    minReplicas: atLeast(1),
    maxReplicas: atLeast(1),
    lag: atLeast(1),
    pollSeconds: atLeast(1),
  }),
};

const SERVERS = ['mysql', 'kafka', 'registry', 'hive', 'hdfs', 'storage', 'impala', 'kerberos'];

export function valuesSchema(): Schema {
  const { $schema, title: _title, properties, ...config } = configJsonSchema();
  const { probes: _probes, cacheDirectory: _cacheDirectory, ...sections } = properties ?? {};
  const logs = { anyOf: [exactly({ mountPath: text, claimName: text }), exactly({ mountPath: text, hostPath: text })] };
  return {
    $schema,
    ...object({
      config: { ...config, properties: sections },
      variables: mapOf({ anyOf: [exactly({ secret: text, key: text }), exactly({ value: text })] }),
      image: object({
        repository: text,
        tag: text,
        pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
        pullSecrets: listOf(text),
      }),
      hadoop: object({ krb5ConfigMap: text, siteConfigMap: text }),
      pods: object(POD),
      services: object({
        'mysql-source': object(SINGLE),
        'log-source': object({ ...SINGLE, daemonSet: flag, logs: listOf(logs) }),
        'drift-detector': object(SINGLE),
        'acid-ingester': object({ ...SINK, cache: object({ size: text, storageClassName: text }) }),
        'hdfs-sink': object(SINK),
        verifier: object(SINGLE),
        console: object(SINGLE),
      }),
      keda: object({ triggerAuthentication: text, metadata: mapOf(text) }),
      monitoring: object({ podMonitor: flag, rules: flag, dashboard: flag, labels: mapOf(text) }),
      networkPolicy: object({
        enabled: flag,
        metricsFrom: listOf(native),
        consoleFrom: listOf(native),
        egress: object(Object.fromEntries(SERVERS.map((server) => [server, listOf(native)]))),
      }),
      // Helm adds this when the chart is part of another.
      global: native,
    }),
  };
}
