# docs/kubernetes.md explains these values.

# What millrace.yaml holds, but for `probes` and `cacheDirectory`, which the chart sets.
# A path /secrets/SECRET/KEY, alone or in ${file:...}, mounts that key of an existing Secret.
config: {}

# What each ${NAME} in the config reads: `NAME: { secret: SECRET, key: KEY }`, or `NAME: { value: TEXT }`.
variables: {}

# Build it from the Dockerfile, and push it to a registry of yours.
image:
  repository: millrace
  tag: '' # By default the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Existing ConfigMaps, for the services that reach Hive.
hadoop:
  krb5ConfigMap: '' # With the key krb5.conf.
  siteConfigMap: '' # With hive-site.xml, hdfs-site.xml and core-site.xml.

# For every pod. Each of `services` takes the same keys: maps are merged, and lists are joined.
pods:
  annotations: {}
  labels: {}
  serviceAccountName: ''
  priorityClassName: ''
  nodeSelector: {}
  affinity: {}
  tolerations: []
  topologySpreadConstraints: []
  env: []
  volumes: []
  volumeMounts: []
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }

# A service runs if it is enabled and the config gives it work.
# Memory requests cover the peaks in docs/performance.md, and limits are twice that. No CPU limit: a backlog should use what is free.
services:
  mysql-source:
    enabled: true
    replicas: 1
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 512Mi }

  log-source:
    enabled: true
    replicas: 1
    # A pod on every node, each with a checkpoint of its own. `replicas` is then not used.
    daemonSet: false
    # Where the files are: `{ mountPath: PATH, claimName: CLAIM }`, or `{ mountPath: PATH, hostPath: PATH }`.
    logs: []
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { memory: 512Mi }

  drift-detector:
    enabled: true
    replicas: 1
    resources:
      requests: { cpu: 50m, memory: 192Mi }
      limits: { memory: 384Mi }

  acid-ingester:
    enabled: true
    replicas: 1
    maxUnavailable: 1
    autoscaling:
      enabled: false
      minReplicas: 1
      maxReplicas: 4
      # Records for each replica. Keep it above the rate times the time between commits.
      lag: 200000
      # Keep it above the time between commits, or KEDA takes a healthy partition for a stuck one.
      pollSeconds: 30
    # Each pod's key indexes. With no size they are in an emptyDir, and a new pod builds them again.
    cache:
      size: ''
      storageClassName: ''
    resources:
      requests: { cpu: 500m, memory: 384Mi }
      limits: { memory: 768Mi }

  hdfs-sink:
    enabled: true
    replicas: 1
    maxUnavailable: 1
    autoscaling:
      enabled: false
      minReplicas: 1
      maxReplicas: 4
      lag: 2000000
      pollSeconds: 120
    resources:
      requests: { cpu: 500m, memory: 384Mi }
      limits: { memory: 768Mi }

  verifier:
    enabled: true
    replicas: 1
    resources:
      requests: { cpu: 50m, memory: 320Mi }
      limits: { memory: 640Mi }

  # It also exports the metrics of the whole pipeline. `config.console.enabled: false` turns off only its page.
  console:
    enabled: true
    replicas: 1
    resources:
      requests: { cpu: 50m, memory: 192Mi }
      limits: { memory: 384Mi }

# How KEDA reaches Kafka.
keda:
  triggerAuthentication: '' # The name of an existing one.
  metadata: {} # Added to each Kafka trigger, such as `tls: enable`.

# The first two need the Prometheus Operator.
monitoring:
  podMonitor: false
  rules: false
  dashboard: false # A ConfigMap for Grafana's sidecar.
  labels: {} # What your Prometheus selects by.

networkPolicy:
  enabled: true
  # Peers that may reach /metrics, and the console's page. Nothing else comes in.
  metricsFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels: { app.kubernetes.io/name: prometheus }
  consoleFrom: []
  # Egress rules for mysql, kafka, registry, hive, hdfs, storage, impala and kerberos.
  # With any, a pod may reach only DNS and the servers that it uses.
  egress: {}
