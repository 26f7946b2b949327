import { STACK_CONFIG } from '@millrace/stack';
import { TcpProxy } from '../../support/proxy.js';

export const SERVERS = ['mysql', 'kafka', 'registry', 'metastore', 'namenode', 'datanode'];
const DATANODE_PORT = 9864;

const portOf = (address) => Number(/:(\d+)/.exec(address)[1]);

/** As Kafka's replies spell a broker's address. */
function brokerBytes(port) {
  const bytes = Buffer.from('127.0.0.1....');
  bytes.writeInt32BE(port, bytes.length - 4);
  return bytes;
}

/** One process's proxies, one for each server, so that a fault can cut off that process alone. */
export class Network {
  static async start({ mysqlUrl, brokers }) {
    const ports = {
      mysql: [portOf(mysqlUrl)],
      kafka: brokers.map(portOf),
      registry: [portOf(STACK_CONFIG.registry.url)],
      metastore: STACK_CONFIG.hive.metastore.map(portOf),
      namenode: STACK_CONFIG.hdfs.urls.map(portOf),
      datanode: [DATANODE_PORT],
    };
    const proxies = {};
    for (const server of SERVERS)
      proxies[server] = await Promise.all(ports[server].map((port) => TcpProxy.start(port)));
    const swaps = ports.kafka.map((port, index) => [port, proxies.kafka[index].port].map(brokerBytes));
    for (const proxy of proxies.kafka) {
      proxy.rewriteReply = (reply) => {
        for (const [real, proxied] of swaps) if (reply.includes(real)) proxied.copy(reply, reply.indexOf(real));
        return reply;
      };
    }
    proxies.namenode[0].rewriteReply = (reply) =>
      Buffer.from(
        reply.toString('latin1').replace(`//localhost:${DATANODE_PORT}`, `//127.0.0.1:${proxies.datanode[0].port}`),
        'latin1',
      );
    return Object.assign(new Network(), { proxies });
  }

  /** `config` with every address replaced by its proxy's. */
  reroute(config) {
    const via = (server) => (address, index) => address.replace(/:\d+/, `:${this.proxies[server][index].port}`);
    const sources = Object.entries(config.sources).map(([name, source]) => [
      name,
      source.url ? { ...source, url: via('mysql')(source.url, 0) } : source,
    ]);
    return {
      ...config,
      kafka: { ...config.kafka, brokers: config.kafka.brokers.map(via('kafka')) },
      registry: { url: via('registry')(config.registry.url, 0) },
      hive: { ...config.hive, metastore: config.hive.metastore.map(via('metastore')) },
      hdfs: { ...config.hdfs, urls: config.hdfs.urls.map(via('namenode')) },
      sources: Object.fromEntries(sources),
    };
  }

  /** The process's next request of that step, or nothing if none comes in time. */
  async hold({ server, matches }, patienceMs) {
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), patienceMs);
    const first = (request) => matches(request) && (over.abort('sprung'), true);
    return new Promise((resolve) => {
      over.signal.onabort = () => (over.signal.reason === 'sprung' ? clearTimeout(timer) : resolve(undefined));
      for (const proxy of this.proxies[server]) void proxy.hold(first, over.signal).then(resolve);
    });
  }

  close() {
    return Promise.all(Object.values(this.proxies).flatMap((proxies) => proxies.map((proxy) => proxy.close())));
  }
}
