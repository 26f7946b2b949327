import { pause } from '@millrace/core';
import { Instance } from '../rig/instance.js';
import { INSTANCES } from '../rig/rig.js';
import { until } from '../rig/until.js';
import { atSomeStep } from './steps.js';

const SERVICES = Object.keys(INSTANCES);
const MINUTE = 60_000;

async function end(signal, fault) {
  const { instance } = fault;
  const { request, moment } = await atSomeStep(fault);
  const ended = instance.end(signal);
  if (signal === 'SIGKILL') request?.cut();
  else request?.pass();
  await ended;
  if (!instance.process.asked) return undefined;
  instance.launch();
  return moment;
}

/** Some outlast the group's session of 10 s, and a few the 30 s after which others abort a Hive transaction. */
async function freeze(fault) {
  const { instance, random, longestMs } = fault;
  const ms = Math.min(longestMs, random.pick([1000, 1000, 2000, 2000, 3000, 4000, 12_000, 12_000, 12_000, 33_000]));
  const { request, moment } = await atSomeStep(fault);
  const frozen = await instance.freeze();
  await pause(ms);
  request?.pass();
  instance.process.signal('SIGCONT');
  return frozen && `${moment}, for ${ms / 1000} s`;
}

/** The second starts while the first is in a commit. It has struck once one of them has left, and said why. */
async function twoCopies(fault) {
  const { rig, instance, random, patienceMs } = fault;
  const { request, moment } = await atSomeStep(fault);
  const seen = instance.exits.length;
  const copy = await Instance.start(rig, instance.service, `${instance.name}-copy`);
  instance.process.hasRival = copy.process.hasRival = true;
  await until(() => copy.isStarted, 90_000);
  await pause(random.int(0, 1000));
  request?.pass();
  const exits = () => [...instance.exits.slice(seen), ...copy.exits];
  const fenced = await until(() => exits().some(({ message }) => message.includes('took over')), 4 * patienceMs);
  await copy.close();
  instance.process.hasRival = true;
  instance.exits.push(...copy.exits);
  return fenced && moment;
}

async function jumpClock({ instance, random }) {
  const offsetMs = random.pick([-1500, -10, 10, 30, 1500]) * MINUTE;
  const report = await instance.probe(offsetMs);
  await pause(3000);
  await instance.probe(0);
  return Math.abs(report?.time - Date.now() - offsetMs) < MINUTE && `by ${offsetMs / MINUTE} minutes`;
}

export const processFaults = [
  ...SERVICES.flatMap((service) => {
    const weight = INSTANCES[service].length * (service === 'drift-detector' ? 2 : 4);
    return [
      { name: `kill-${service}`, weight, among: [service], strike: (fault) => end('SIGKILL', fault) },
      { name: `freeze-${service}`, weight, among: [service], strike: freeze },
    ];
  }),
  { name: 'terminate', weight: 4, among: SERVICES, strike: (fault) => end('SIGTERM', fault) },
  { name: 'clock-jump', weight: 6, among: SERVICES, strike: jumpClock },
  { name: 'two-mysql-sources', weight: 2, among: ['mysql-source'], strike: twoCopies },
  { name: 'two-log-sources', weight: 2, among: ['log-source'], strike: twoCopies },
];
