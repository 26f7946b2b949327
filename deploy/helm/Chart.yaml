apiVersion: v2
name: millrace
description: Keeps Hive in step with MySQL and log files, through Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
