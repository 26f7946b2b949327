import { pause } from '@millrace/core';
import { CHECKPOINT, HIVE_COMMIT, KAFKA_COMMIT, MANIFEST_COMMIT } from './steps.js';

async function loseReply(commit, { instance: { network }, patienceMs }) {
  const request = await network.hold(commit, patienceMs);
  const answered = await request?.apply();
  request?.cut();
  return answered && 'the server answered';
}

/** The client loses its connection, and the request arrives in the middle of its next commit, at `next`. */
async function arriveLate(commit, next, { instance: { network }, random, patienceMs }) {
  const request = await network.hold(commit, patienceMs);
  if (!request) return undefined;
  request.hangUp();
  const soon = random.oneIn(3);
  const following = await (soon ? pause(random.int(0, 300)) : network.hold(next, patienceMs));
  // Lets the rest of that commit's requests get there first.
  if (following) await pause(100);
  const answered = await request.apply();
  request.cut();
  following?.pass();
  return answered && (following ? `just before ${next.name} of the next` : 'during the recovery');
}

/** The client waits, and meanwhile the other instance may commit. */
async function holdBack(commit, { instance: { network }, random, patienceMs }) {
  const request = await network.hold(commit, patienceMs);
  const ms = random.int(700, 1800);
  if (request) await pause(ms);
  request?.pass();
  return request && `by ${ms} ms`;
}

const COMMITS = {
  kafka: { among: ['mysql-source', 'log-source'], commit: KAFKA_COMMIT, next: CHECKPOINT },
  hive: { among: ['acid-ingester'], commit: HIVE_COMMIT, next: HIVE_COMMIT },
  manifest: { among: ['hdfs-sink'], commit: MANIFEST_COMMIT, next: MANIFEST_COMMIT },
};

export const commitFaults = Object.entries(COMMITS).flatMap(([name, { among, commit, next }]) => [
  { name: `lost-reply-${name}`, weight: 8, among, strike: (fault) => loseReply(commit, fault) },
  { name: `slow-commit-${name}`, weight: 3, among, strike: (fault) => holdBack(commit, fault) },
  { name: `late-commit-${name}`, weight: 8, among, strike: (fault) => arriveLate(commit, next, fault) },
]);
