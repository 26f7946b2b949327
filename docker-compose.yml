# The servers of `millrace stack`, with the settings in deploy/stack. See docs/stack.md.
# With `--profile millrace`, the five services run beside them.
name: millrace

# All servers share one network namespace, so 127.0.0.1:PORT means the same to each of them and to the host.
# That is what makes Kafka's advertised address, WebHDFS's redirects and the warehouse's location work from both sides.
x-server: &server
  network_mode: service:network
  init: true
  stop_grace_period: 30s

x-settings: &settings ./deploy/stack:/stack:ro

x-site: &site
  STACK_BIND: 0.0.0.0
  STACK_DATA: /data

x-check: &check
  interval: 2s
  retries: 150

x-hdfs: &hdfs
  <<: *server
  image: apache/hadoop:3.3.6
  user: root
  environment:
    <<: *site
    HADOOP_CONF_DIR: /stack
    HADOOP_HEAPSIZE_MAX: 512m

x-hive: &hive
  <<: *server
  build:
    context: deploy/stack
    # Hive's image has no driver for MySQL.
    dockerfile_inline: |
      FROM apache/hive:4.0.1
      ADD --checksum=sha256:d77962877d010777cff997015da90ee689f0f4bb76848340e1488f2b83332af5 \
        https://repo.maven.apache.org/maven2/com/mysql/mysql-connector-j/8.4.0/mysql-connector-j-8.4.0.jar /opt/hive/lib/
  user: root
  volumes: [*settings]

x-hive-environment: &hive-environment
  <<: *site
  HIVE_CUSTOM_CONF_DIR: /stack
  SERVICE_OPTS: -Xmx3g -Duser.timezone=${MILLRACE_HIVE_TZ:-America/Los_Angeles}

x-config: &config
  type: bind
  source: ${MILLRACE_COMPOSE_CONFIG:-./examples/compose/millrace.yaml}
  target: /etc/millrace/millrace.yaml
  read_only: true

x-millrace: &millrace
  profiles: [millrace]
  build: .
  network_mode: service:network
  # A service ends if a server is not up yet.
  restart: on-failure
  stop_grace_period: 60s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment:
    MILLRACE_CONFIG: /etc/millrace/millrace.yaml
  volumes: [*config]
  depends_on:
    kafka: { condition: service_started }
    registry: { condition: service_started }
    metastore: { condition: service_healthy }

services:
  network:
    image: mysql:8.4.2
    entrypoint: [sleep, infinity]
    init: true
    ports:
      - 127.0.0.1:3306:3306
      - 127.0.0.1:9092:9092
      - 127.0.0.1:8081:8081
      - 127.0.0.1:9870:9870
      - 127.0.0.1:8020:8020
      - 127.0.0.1:9864:9864
      - 127.0.0.1:9866:9866
      - 127.0.0.1:9083:9083
      - 127.0.0.1:10000:10000

  mysql:
    <<: *server
    image: mysql:8.4.2
    environment:
      MYSQL_ALLOW_EMPTY_PASSWORD: 'yes'
      MYSQL_INITDB_SKIP_TZINFO: 'yes'
    volumes:
      - ./deploy/stack/mysql.cnf:/etc/mysql/conf.d/stack.cnf:ro
      - ./deploy/stack/metastore.sql:/docker-entrypoint-initdb.d/metastore.sql:ro
      - mysql:/var/lib/mysql
    healthcheck:
      <<: *check
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]

  kafka:
    <<: *server
    image: apache/kafka:4.1.1
    working_dir: /var/lib/kafka/data
    entrypoint:
      - sh
      - -ec
      - |
        /opt/kafka/bin/kafka-storage.sh format --ignore-formatted --cluster-id millrace --config /stack/kafka.properties
        exec /opt/kafka/bin/kafka-server-start.sh /stack/kafka.properties \
          --override listeners=PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
    volumes: [*settings, 'kafka:/var/lib/kafka/data']

  registry:
    <<: *server
    image: apicurio/apicurio-registry-mem:2.3.1.Final
    user: root
    working_dir: /data
    environment: *site
    entrypoint:
      - sh
      - -ec
      - |
        jar=/deployments/apicurio-registry-app-2.3.1.Final-runner.jar
        [ -f registry.mv.db ] ||
          java -cp $$jar org.h2.tools.RunScript -url jdbc:h2:./registry -user sa -password sa -script /stack/registry.sql
        exec java -Xmx256m -Dquarkus.config.locations=file:///stack/registry.properties -jar $$jar
    volumes: [*settings, 'registry:/data']

  namenode:
    <<: *hdfs
    entrypoint:
      - sh
      - -ec
      - |
        [ -d /data/dfs ] || hdfs namenode -format -nonInteractive
        exec hdfs namenode
    volumes: [*settings, 'namenode:/data']

  datanode:
    <<: *hdfs
    entrypoint: [hdfs, datanode]
    volumes: [*settings, 'datanode:/data']
    depends_on: [namenode]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, 'hdfs dfsadmin -safemode get | grep -q OFF']

  metastore:
    <<: *hive
    environment:
      <<: *hive-environment
      SERVICE_NAME: metastore
      DB_DRIVER: mysql
    depends_on:
      mysql: { condition: service_healthy }
      datanode: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, bash, -c, '</dev/tcp/127.0.0.1/9083']

  hiveserver:
    <<: *hive
    environment:
      <<: *hive-environment
      SERVICE_NAME: hiveserver2
      # The metastore's container has made the tables.
      IS_RESUME: 'true'
      # A process id kept from the container's last start would prevent the next.
      HIVESERVER2_PID_DIR: /dev/shm
    depends_on:
      metastore: { condition: service_healthy }

  mysql-source:
    <<: *millrace
    command: [run, mysql-source]

  log-source:
    <<: *millrace
    command: [run, log-source]
    volumes:
      - *config
      - { type: bind, source: '${MILLRACE_COMPOSE_LOGS:-./examples/compose/logs}', target: /logs, read_only: true }

  drift-detector:
    <<: *millrace
    command: [run, drift-detector]

  hdfs-sink:
    <<: *millrace
    command: [run, hdfs-sink]

  acid-ingester:
    <<: *millrace
    command: [run, acid-ingester]
    volumes: [*config, 'cache:/var/cache/millrace']

volumes:
  cache:
  mysql:
  kafka:
  registry:
  namenode:
  datanode:
