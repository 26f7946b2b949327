import { pause } from '@millrace/core';
import { SERVERS } from '../rig/network.js';
import { INSTANCES } from '../rig/rig.js';
import { until } from '../rig/until.js';

const SINK = ['kafka', 'metastore', 'namenode', 'datanode'];
/** The servers that each service talks to all the time. */
const PEERS = {
  'mysql-source': ['mysql', 'kafka'],
  'log-source': ['kafka'],
  'drift-detector': ['kafka', 'metastore'],
  'acid-ingester': SINK,
  'hdfs-sink': [...SINK, 'registry'],
};

const total = (proxies, count) => proxies.reduce((sum, proxy) => sum + proxy[count], 0);

/** Whether the count grows within the time. */
function grows(proxies, count, patienceMs) {
  const before = total(proxies, count);
  return until(() => total(proxies, count) > before, patienceMs, 5);
}

/** Gives `strike` the proxies between one instance and one server, at a moment when bytes pass. */
const onOneLink = (strike) => async (fault) => {
  const server = fault.random.pick(PEERS[fault.instance.service]);
  const proxies = fault.instance.network.proxies[server];
  const what = (await grows(proxies, 'pieces', fault.patienceMs)) && (await strike(proxies, fault));
  return what && `${server}, ${what}`;
};

function cut(proxies) {
  const open = Math.ceil(total(proxies, 'connections'));
  for (const proxy of proxies) proxy.cut();
  return open > 0 && `${open} connections`;
}

async function delay(proxies, { random }) {
  const ms = random.pick([20, 100, 400]);
  for (const proxy of proxies) proxy.delayMs = ms;
  const [delayed] = await Promise.all([grows(proxies, 'pieces', 3000), pause(3000)]);
  for (const proxy of proxies) proxy.delayMs = 0;
  return delayed && `by ${ms} ms`;
}

/** All that was sent meanwhile arrives at the end, even if its sender has given up. */
async function stall(proxies, { random, longestMs }) {
  const ms = Math.min(longestMs, random.pick([1000, 2000, 2000, 5000, 17_000]));
  for (const proxy of proxies) proxy.hang();
  await pause(ms);
  const arrived = grows(proxies, 'pieces', 1000);
  for (const proxy of proxies) await proxy.restore();
  return (await arrived) && `for ${ms / 1000} s`;
}

/** For every process at once. It lasts for two seconds after the first has tried to connect. */
async function outage(server, { rig, patienceMs }) {
  const proxies = Object.values(rig.instances).flatMap(({ network }) => network.proxies[server]);
  const before = total(proxies, 'accepted');
  for (const proxy of proxies) proxy.outages++;
  cut(proxies);
  if (await grows(proxies, 'accepted', patienceMs)) await pause(2000);
  for (const proxy of proxies) proxy.outages--;
  const refused = total(proxies, 'accepted') - before;
  return refused > 0 && `${refused} connections refused`;
}

const among = Object.keys(INSTANCES);

export const connectionFaults = [
  { name: 'cut-connections', weight: 14, among, strike: onOneLink(cut) },
  { name: 'delay-connections', weight: 6, among, strike: onOneLink(delay) },
  { name: 'stall-connections', weight: 8, among, strike: onOneLink(stall) },
  ...SERVERS.map((server) => ({
    name: `outage-${server}`,
    weight: 1,
    takes: 'a server',
    strike: (fault) => outage(server, fault),
  })),
];
