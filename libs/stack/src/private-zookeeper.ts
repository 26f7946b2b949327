import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import { mavenJars } from './downloads/maven.js';
import { jvm, QUICK_START } from './native/recipe.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { LOOPBACK, replies } from './probes.js';

const jars = mavenJars('zookeeper', [
  'org.apache.zookeeper:zookeeper:3.8.3',
  'io.dropwizard.metrics:metrics-core:4.1.12.1',
  'org.xerial.snappy:snappy-java:1.1.10.5',
]);

/** Starts a throwaway ZooKeeper on loopback. `settings` are lines of zoo.cfg. */
export async function startZooKeeper(
  settings: Readonly<Record<string, string | number>> = {},
): Promise<PrivateServer & { readonly port: number }> {
  const port = await getPort({ host: LOOPBACK });
  const server = await startPrivately({
    name: 'zookeeper',
    port,
    launch: async (daemon) => {
      const file = join(daemon.folder, 'zoo.cfg');
      const own = { dataDir: 'storage', clientPortAddress: LOOPBACK, clientPort: port, 'admin.enableServer': false };
      const lines = Object.entries({ ...own, ...settings }).map(([name, value]) => `${name}=${value}\n`);
      await writeFile(file, lines.join(''));
      const main = 'org.apache.zookeeper.server.ZooKeeperServerMain';
      await daemon.start(await jvm(daemon, QUICK_START, '-Xmx128m', '-cp', join(await jars(), '*'), main, file));
    },
    isReady: () => replies(port, Buffer.from('srvr')),
  });
  return { ...server, port };
}
