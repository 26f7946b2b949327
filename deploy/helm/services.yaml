# What each service is. `sections` are the parts of the config that it gets, and with them their secrets.
# It runs if the config has an entry in each of `sources` and `sinks` that is named here, and gets only entries of those types.
mysql-source:
  kind: StatefulSet
  sources: [mysql]
  sections: [kafka, registry]
log-source:
  kind: StatefulSet
  sources: [log]
  sections: [kafka, registry]
drift-detector:
  kind: StatefulSet
  sinks: [acid, hdfs]
  sections: [kafka, registry, hive, impala, kerberos]
acid-ingester:
  kind: StatefulSet
  scales: true
  sinks: [acid]
  sections: [kafka, registry, hive, hdfs, impala, kerberos]
hdfs-sink:
  kind: Deployment
  scales: true
  sinks: [hdfs]
  sections: [kafka, registry, hive, hdfs, storage, impala, kerberos]
verifier:
  kind: StatefulSet
  sources: [mysql]
  sinks: [acid]
  sections: [kafka, registry, hive, hdfs, kerberos]
console:
  kind: Deployment
  sections: [kafka, registry, console]
