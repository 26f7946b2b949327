# Every service on a secured cluster, with scaling by lag, monitoring, and egress to named servers only.
config:
  kafka:
    brokers: ['kafka-0.data:9093', 'kafka-1.data:9093']
    tls: { ca: '${file:/secrets/company-ca/ca.crt}' }
    sasl: { mechanism: scram-sha-512, user: millrace, password: '${file:/secrets/kafka/password}' }
    topics: { partitions: 6, maxRecordBytes: 33554432 }
  registry: { url: 'https://registry.data:8081', user: millrace, password: '${REGISTRY_PASSWORD}' }
  kerberos: { principal: etl@EXAMPLE.COM, keytab: /secrets/kerberos/keytab }
  hive:
    metastore: ['thrift://metastore.data:9083']
    metastorePrincipal: hive/_HOST@EXAMPLE.COM
    server: 'jdbc:hive2://hive.data:10000/;ssl=true'
    password: '${file:/secrets/hive/password}'
  hdfs: { urls: ['https://namenode.data:9871'], tls: { ca: '${file:/secrets/company-ca/ca.crt}' } }
  console: { allowedHosts: [millrace.example.com] }
  sources:
    erp:
      type: mysql
      url: 'mysql://capture:${MYSQL_PASSWORD}@${MYSQL_HOST}:3306'
      tables: ['shipping.*']
      columns: { hash: [shipping.customers.email], hashKey: '${file:/secrets/erp/hash-key}' }
    web: { type: log, paths: [/logs/access.log], format: combined }
  sinks:
    warehouse: { type: acid, topics: ['erp.shipping.*'], database: shipping }
    history: { type: acid, topics: ['erp.shipping.*'], database: history, mode: append }
    lake: { type: hdfs, topics: [web], database: logs }

variables:
  MYSQL_HOST: { value: mysql.data }
  MYSQL_PASSWORD: { secret: erp, key: password }
  REGISTRY_PASSWORD: { secret: registry, key: password }

image: { repository: registry.example.com/millrace, pullSecrets: [pull] }
hadoop: { krb5ConfigMap: krb5, siteConfigMap: hadoop-site }

pods:
  nodeSelector: { pool: data }
  env: [{ name: TZ, value: UTC }]

services:
  log-source:
    logs: [{ mountPath: /logs, claimName: web-logs }]
  acid-ingester:
    autoscaling: { enabled: true, maxReplicas: 6 }
    cache: { size: 20Gi, storageClassName: ssd }
  hdfs-sink:
    autoscaling: { enabled: true }

keda:
  triggerAuthentication: kafka
  metadata: { tls: enable, sasl: scram_sha512 }

monitoring: { podMonitor: true, rules: true, dashboard: true, labels: { release: prometheus } }

networkPolicy:
  consoleFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: ingress }
  egress:
    mysql: [{ to: [ipBlock: { cidr: 10.1.0.0/24 }], ports: [port: 3306] }]
    kafka: [{ to: [ipBlock: { cidr: 10.2.0.0/24 }], ports: [port: 9093] }]
    registry: [{ to: [ipBlock: { cidr: 10.2.0.0/24 }], ports: [port: 8081] }]
    hive: [{ to: [ipBlock: { cidr: 10.3.0.0/16 }], ports: [port: 9083] }]
    hdfs: [{ to: [ipBlock: { cidr: 10.3.0.0/16 }], ports: [port: 9871, port: 9865] }]
    kerberos: [{ to: [ipBlock: { cidr: 10.4.0.1/32 }], ports: [port: 88, { port: 88, protocol: UDP }] }]
