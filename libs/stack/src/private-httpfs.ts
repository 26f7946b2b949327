import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import getPort from 'get-port';
import { mavenJars } from './downloads/maven.js';
import { hadoopArtifacts, JAVA_OPENS, siteVariables } from './native/hdfs.js';
import { jvm, QUICK_START } from './native/recipe.js';
import { siteFile } from './native/site-file.js';
import { settingsPath } from './paths.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { LOOPBACK, pageMatches } from './probes.js';

const httpFsJars = mavenJars('httpfs', hadoopArtifacts('hdfs-httpfs', 'hdfs-client'));

/** Starts a throwaway HttpFS gateway on loopback, which serves the stack's HDFS to the user `hive`. */
export async function startHttpFs(): Promise<PrivateServer & { readonly port: number }> {
  const port = await getPort({ host: LOOPBACK });
  const server = await startPrivately({
    name: 'httpfs',
    port,
    launch: async (daemon) => {
      const { folder } = daemon;
      const site = {
        'httpfs.http.hostname': LOOPBACK,
        'httpfs.http.port': port,
        'httpfs.hadoop.config.dir': settingsPath(),
      };
      await writeFile(join(folder, 'httpfs-site.xml'), siteFile(site));
      const folders = ['home', 'config', 'log', 'temp'].map((name) => `-Dhttpfs.${name}.dir=${folder}`);
      const classpath = [folder, settingsPath(), join(await httpFsJars(), '*')].join(delimiter);
      const main = 'org.apache.hadoop.fs.http.server.HttpFSServerWebServer';
      const command = await jvm(daemon, ...JAVA_OPENS, QUICK_START, ...folders, '-cp', classpath, main);
      await daemon.start(command, { ...siteVariables(daemon), HADOOP_USER_NAME: 'hive' });
    },
    isReady: () => pageMatches(`http://${LOOPBACK}:${port}/webhdfs/v1/?op=GETFILESTATUS&user.name=hive`, /FileStatus/),
  });
  return { ...server, port };
}
