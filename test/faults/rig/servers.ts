import { STACK_CONFIG, STACK_MYSQL_URL, startKafka, startMysql } from '@millrace/stack';

/** Elections take seconds, where production allows tens of them. */
const QUICK_FAILOVER = {
  'broker.heartbeat.interval.ms': 500,
  'broker.session.timeout.ms': 4000,
  'replica.lag.time.max.ms': 5000,
  'replica.fetch.backoff.ms': 200,
};

/** A MySQL and three brokers that faults may do anything to. */
export async function startOwnServers() {
  const [mysql, kafka] = await Promise.all([startMysql({}), startKafka({ brokers: 3, settings: QUICK_FAILOVER })]);
  const remove = () => Promise.all([mysql.remove(), kafka.remove()]);
  return { mysql, kafka, mysqlUrl: mysql.url, brokers: kafka.addresses(), remove };
}

export const STACK_SERVERS = { mysqlUrl: STACK_MYSQL_URL, brokers: STACK_CONFIG.kafka.brokers };
