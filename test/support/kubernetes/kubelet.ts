import { randomInt } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPod } from './pod.js';

/**
 * Stands in for the scheduler and the nodes' kubelets in one namespace: it places pods, runs them, reports what their
 * probes say, and stops them when they are deleted. It restarts nothing, so that a crash is seen.
 */
export class Kubelet {
  /** Every pod that has run, by uid. */
  pods = new Map();
  running = true;
  /** Each pod has a loopback address of its own. */
  subnet = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;

  constructor(api, { namespace, nodes, directory }) {
    Object.assign(this, { api, nodes, directory, base: `/api/v1/namespaces/${namespace}` });
    this.done = this.run();
  }

  /** A claim is another folder on each node, as with a hostPath volume. */
  claimed(name, node) {
    const folder = join(this.directory, node, name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Those of a service that still run. */
  live(service) {
    return [...this.pods.values()].filter(
      ({ pod, container }) => container.code === undefined && pod.spec.containers[0].name === service,
    );
  }

  /** Runs `millrace` with a pod's config, variables and volumes, as `kubectl exec` would. */
  exec(service, args) {
    const [{ pod, address }] = this.live(service);
    return this.launch(pod, address, args);
  }

  async stop() {
    this.running = false;
    await this.done.finally(() =>
      Promise.all([...this.pods.values()].map(({ container }) => container.stop('SIGKILL'))),
    );
  }

  async run() {
    for (; this.running; await sleep(500)) {
      for (const pod of (await this.api('GET', `${this.base}/pods`)).items) {
        await this.tend(pod, `${this.base}/pods/${pod.metadata.name}`).catch((error) => {
          // A controller has changed or deleted the pod meanwhile.
          if (error.code !== 404 && error.code !== 409) throw error;
        });
      }
    }
  }

  async tend(pod, path) {
    const { uid, name, deletionTimestamp } = pod.metadata;
    const known = this.pods.get(uid);
    if (deletionTimestamp) {
      if (known) known.stopping ??= known.container.stop();
      if (known && known.container.code === undefined) return;
      await this.api('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (!pod.spec.nodeName) {
      const wanted = JSON.stringify(pod.spec.affinity ?? {});
      const node = this.nodes.find((node) => wanted.includes(`"${node}"`)) ?? this.nodes[0];
      await this.api('POST', `${path}/binding`, { metadata: { name, uid }, target: { kind: 'Node', name: node } });
    } else if (!known) {
      await this.start(pod);
    } else if (!known.ready && (await this.answers(known))) {
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: new Date().toISOString() }];
      await this.api('PATCH', `${path}/status`, { status: { phase: 'Running', conditions } });
      known.ready = true;
    }
  }

  async start(pod) {
    const address = `${this.subnet}.${this.pods.size + 1}`;
    this.pods.set(pod.metadata.uid, { pod, address, container: await this.launch(pod, address) });
  }

  launch(pod, address, args) {
    return startPod(pod, {
      args,
      address,
      folder: join(this.directory, pod.metadata.uid),
      claimed: (name) => this.claimed(name, pod.spec.nodeName),
      read: async (kind, name) => {
        const entries = Object.entries((await this.api('GET', `${this.base}/${kind}/${name}`)).data);
        return Object.fromEntries(entries.map(([key, text]) => [key, kind === 'secrets' ? atob(text) : text]));
      },
    });
  }

  async answers({ pod, address }) {
    const [{ ports, startupProbe, readinessProbe, livenessProbe }] = pod.spec.containers;
    for (const { httpGet } of [startupProbe, readinessProbe, livenessProbe]) {
      const { containerPort } = ports.find(({ name }) => name === httpGet.port);
      const response = await fetch(`http://${address}:${containerPort}${httpGet.path}`).catch(() => {});
      if (!response?.ok) return false;
    }
    return true;
  }
}
