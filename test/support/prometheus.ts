import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debianPackages } from '@millrace/stack';
import { onTestFinished } from 'vitest';
import { closedPort } from './proxy.js';

const MONITORING = join(import.meta.dirname, '../../deploy/helm/monitoring');
export const RULES_FILE = join(MONITORING, 'alerts.yaml');
export const DASHBOARD_FILE = join(MONITORING, 'dashboard.json');

const download = debianPackages('prometheus', ['prometheus']);
const program = async (name) => join(await download(), 'usr/bin', name);

export async function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync(await program('promtool'), args, { input, encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

/** A Prometheus that scrapes `ports` every second, with our rules. Gives the function that runs a query. */
export async function startPrometheus(directory, ports) {
  const address = `127.0.0.1:${await closedPort()}`;
  const file = join(directory, 'prometheus.json');
  const targets = ports.map((port) => `127.0.0.1:${port}`);
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [RULES_FILE],
    scrape_configs: [{ job_name: 'millrace', static_configs: [{ targets }] }],
  };
  writeFileSync(file, JSON.stringify(config));
  const args = [`--config.file=${file}`, `--web.listen-address=${address}`, `--storage.tsdb.path=${directory}/tsdb`];
  const server = spawn(await program('prometheus'), args, { stdio: 'ignore' });
  const ended = once(server, 'close');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await ended;
  });
  return async (query) => {
    const reply = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    if (reply.status !== 'success') throw new Error(`${query}: ${reply.error}`);
    return reply.data.result;
  };
}

/** The samples of a scrape, each as its labels with `metric` and `value`. */
export function samplesIn(text) {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, metric, labels = '', value]) => ({
    ...Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, text]) => [name, text])),
    metric,
    value: Number(value),
  }));
}
