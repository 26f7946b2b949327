# The least that mirrors a database.
config:
  kafka: { brokers: ['kafka.data:9092'] }
  registry: { url: 'http://registry.data:8081' }
  hive: { metastore: ['thrift://metastore.data:9083'] }
  hdfs: { urls: ['http://namenode.data:9870'] }
  sources:
    erp:
      type: mysql
      url: 'mysql://capture:${file:/secrets/erp/password}@mysql.data:3306'
      tables: ['shipping.*']
  sinks:
    warehouse: { type: acid, topics: ['erp.shipping.*'], database: shipping }
