# Work for each of the five services of docker-compose.yml. They share the servers' loopback.
kafka: { brokers: ['127.0.0.1:9092'] }
registry: { url: 'http://127.0.0.1:8081/apis/ccompat/v6' }
hive: { metastore: ['thrift://127.0.0.1:9083'], server: 'jdbc:hive2://127.0.0.1:10000' }
hdfs: { urls: ['http://127.0.0.1:9870'] }
cacheDirectory: /var/cache/millrace

sources:
  compose_db: { type: mysql, url: 'mysql://root@127.0.0.1:3306', tables: ['compose_shop.*'] }
  compose_app: { type: log, paths: ['/logs/*.log'], format: json }

sinks:
  compose_warehouse: { type: acid, topics: ['compose_db.*'], database: compose_shop }
  compose_lake: { type: hdfs, topics: [compose_app], database: compose_shop }
