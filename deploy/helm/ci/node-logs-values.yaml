# Each node's logs to S3. The claim is for a PersistentVolume with a hostPath, which the restricted level allows.
config:
  kafka: { brokers: ['kafka.data:9092'], topics: { partitions: 6 } }
  registry: { url: 'http://registry.data:8081' }
  hive: { metastore: ['thrift://metastore.data:9083'] }
  storage:
    s3: { region: eu-west-1, accessKey: '${S3_KEY}', secretKey: '${S3_SECRET}' }
  sources:
    devices:
      type: log
      paths: ['/var/log/devices/*.log']
      format: delimited
      delimiter: '|'
      columns: [model: string, id: bigint]
  sinks:
    lake: { type: hdfs, topics: [devices], database: logs, path: 's3a://lake/%{topic}/%Y-%m-%d' }

variables:
  S3_KEY: { secret: lake, key: access-key }
  S3_SECRET: { secret: lake, key: secret-key }

services:
  log-source:
    daemonSet: true
    logs: [{ mountPath: /var/log/devices, claimName: node-logs }]
    tolerations: [{ operator: Exists }]
    securityContext: { supplementalGroups: [4] }
  hdfs-sink: { replicas: 2 }
