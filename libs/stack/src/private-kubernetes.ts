import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import { outputOf } from './commands.js';
import { condaPackages } from './downloads/conda.js';
import type { Daemon } from './native/daemon.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { isListening, LOOPBACK, pageMatches } from './probes.js';

const programs = condaPackages('kubernetes', ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'etcd=3.4.16']);
const helm = condaPackages('helm', ['kubernetes-helm=4.2.0']);

/** Those that turn workloads into pods, and what a pod's admission needs. None of them reaches a node. */
const CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'daemonset',
  'disruption',
  'serviceaccount',
  'garbagecollector',
];

export async function helmPath(): Promise<string> {
  return join(await helm(), 'bin/helm');
}

export interface PrivateKubernetes {
  /** An administrator's. */
  readonly kubeconfig: string;
  /** For clients that read no kubeconfig. */
  readonly api: { readonly url: string; readonly token: string; readonly caFile: string };
  remove(): Promise<void>;
}

/** Starts a control plane on loopback: etcd, the API server and the workloads' controllers. It has no scheduler or kubelet. */
export async function startKubernetes(): Promise<PrivateKubernetes> {
  const bin = join(await programs(), 'bin');
  const [etcdPort, peerPort, port, controllersPort] = await Promise.all(
    Array.from({ length: 4 }, () => getPort({ host: LOOPBACK })),
  );
  const [etcd, peer] = [etcdPort, peerPort].map((plain) => `http://${LOOPBACK}:${plain}`);
  const [url, token] = [`https://${LOOPBACK}:${port}`, randomBytes(16).toString('hex')];
  const launch = (daemon: Daemon, program: string, flags: Record<string, string | number>): Promise<void> =>
    daemon.start([join(bin, program), ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)]);
  const servers: PrivateServer[] = [];
  const remove = async (): Promise<void> => {
    for (const server of servers.toReversed()) await server.remove();
  };
  let [kubeconfig, caFile] = ['', ''];

  const startEtcd = (): Promise<PrivateServer> =>
    startPrivately({
      name: 'etcd',
      port: etcdPort,
      launch: (daemon) =>
        launch(daemon, 'etcd', {
          'data-dir': join(daemon.folder, 'storage'),
          'listen-client-urls': etcd,
          'advertise-client-urls': etcd,
          'listen-peer-urls': peer,
          'initial-advertise-peer-urls': peer,
          'initial-cluster': `default=${peer}`,
        }),
      isReady: () => pageMatches(`${etcd}/health`, /true/),
    });

  const startApi = (): Promise<PrivateServer> =>
    startPrivately({
      name: 'kube-apiserver',
      port,
      launch: async (daemon) => {
        const [key, tokens, certificates] = ['key.pem', 'tokens.csv', 'tls'].map((name) => join(daemon.folder, name));
        [kubeconfig, caFile] = [join(daemon.folder, 'kubeconfig'), join(certificates, 'apiserver.crt')];
        const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
        await writeFile(key, privateKey.export({ type: 'sec1', format: 'pem' }));
        await writeFile(tokens, `${token},admin,admin,system:masters\n`);
        await writeFile(kubeconfig, kubeconfigOf({ url, token, caFile }), { mode: 0o600 });
        await launch(daemon, 'kube-apiserver', {
          'etcd-servers': etcd,
          'bind-address': LOOPBACK,
          'advertise-address': LOOPBACK,
          'secure-port': port,
          'cert-dir': certificates,
          // It would refuse to announce a loopback address.
          'endpoint-reconciler-type': 'none',
          'service-cluster-ip-range': '10.96.0.0/24',
          'token-auth-file': tokens,
          'authorization-mode': 'RBAC',
          'service-account-issuer': url,
          'service-account-key-file': key,
          'service-account-signing-key-file': key,
        });
      },
      isReady: async () =>
        (await isListening(port)) &&
        (await outputOf([join(bin, 'kubectl'), `--kubeconfig=${kubeconfig}`, 'get', '--raw=/readyz'])) !== undefined,
    });

  const startControllers = (): Promise<PrivateServer> =>
    startPrivately({
      name: 'kube-controller-manager',
      port: controllersPort,
      launch: (daemon) =>
        launch(daemon, 'kube-controller-manager', {
          kubeconfig,
          controllers: CONTROLLERS.join(),
          'leader-elect': 'false',
          'bind-address': LOOPBACK,
          'secure-port': controllersPort,
          'cert-dir': join(daemon.folder, 'tls'),
        }),
      isReady: () => isListening(controllersPort),
    });

  try {
    for (const start of [startEtcd, startApi, startControllers]) servers.push(await start());
  } catch (error) {
    await remove();
    throw error;
  }
  return { kubeconfig, api: { url, token, caFile }, remove };
}

function kubeconfigOf({ url, token, caFile }: PrivateKubernetes['api']): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'private', cluster: { server: url, 'certificate-authority': caFile } }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'private', context: { cluster: 'private', user: 'admin' } }],
    'current-context': 'private',
  });
}
