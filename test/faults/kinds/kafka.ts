import { pause } from '@millrace/core';
import { until } from '../rig/until.js';

const BROKER_IDS = [1, 2, 3];
const MOST_PARTITIONS = 5;

async function partitionsOf(admin, topic) {
  return (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions;
}

/** Waits until every copy is in step, as an operator would before the next broker goes. */
function untilInStep(rig) {
  const isInStep = async (admin) =>
    (await admin.fetchTopicMetadata()).topics.every(({ partitions }) =>
      partitions.every(({ isr, replicas }) => isr.length >= replicas.length),
    );
  return until(() => rig.withAdmin(isInStep).catch(() => false), 120_000, 1000);
}

/** Takes each partition from its leader, and then gives that broker a copy again. */
function moveLeaders(rig, topic) {
  return rig.withAdmin(async (admin) => {
    const before = await partitionsOf(admin, topic);
    const reassign = (replicasBeside) => {
      const partitionAssignment = before.map(({ partitionId: partition, leader }) => ({
        partition,
        replicas: replicasBeside(
          leader,
          BROKER_IDS.filter((id) => id !== leader),
        ),
      }));
      return admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }] });
    };
    const allAre = (isRight) => until(async () => (await partitionsOf(admin, topic)).every(isRight), 20_000, 200);
    const oldLeaders = new Map(before.map(({ partitionId, leader }) => [partitionId, leader]));
    await reassign((_, others) => others);
    const moved = await allAre(({ partitionId, leader }) => leader !== oldLeaders.get(partitionId));
    await reassign((leader, others) => [...others, leader]);
    await allAre(({ isr }) => isr.length === BROKER_IDS.length);
    return moved && `${topic}, from brokers ${[...oldLeaders.values()].join()}`;
  });
}

function moveSomeLeaders({ rig, random }) {
  const { s, logTopic } = rig;
  const checkpoints = [s.name, logTopic].map((name) => `millrace.checkpoints.source.${name}`);
  return moveLeaders(rig, random.pick([s.topicOf('t'), logTopic, ...checkpoints]));
}

async function killBroker({ rig, random }) {
  const id = random.pick(BROKER_IDS);
  const broker = rig.servers.kafka.nodes[id - 1];
  await broker.kill();
  await broker.start();
  return (await untilInStep(rig)) && `broker ${id}`;
}

/** For longer than its session, so that it wakes as a leader that has been replaced. */
async function freezeBroker({ rig, random }) {
  const id = random.pick(BROKER_IDS);
  const broker = rig.servers.kafka.nodes[id - 1];
  await broker.freeze();
  await pause(7000);
  await broker.thaw();
  return (await untilInStep(rig)) && `broker ${id}`;
}

function addPartition({ rig, random }) {
  const topic = random.pick([rig.logTopic, ...rig.mirrored.map((table) => rig.s.topicOf(table))]);
  return rig.withAdmin(async (admin) => {
    const count = (await partitionsOf(admin, topic)).length + 1;
    if (count > MOST_PARTITIONS) return undefined;
    await admin.createPartitions({ topicPartitions: [{ topic, count }] });
    return `${topic} has ${count}`;
  });
}

export const kafkaFaults = [
  { name: 'move-leaders', weight: 6, strike: moveSomeLeaders },
  { name: 'move-transaction-coordinator', weight: 4, strike: ({ rig }) => moveLeaders(rig, '__transaction_state') },
  { name: 'move-group-coordinator', weight: 3, strike: ({ rig }) => moveLeaders(rig, '__consumer_offsets') },
  { name: 'kill-broker', weight: 1, strike: killBroker },
  { name: 'freeze-broker', weight: 1, strike: freezeBroker },
  { name: 'add-partition', weight: 1, strike: addPartition },
].map((kind) => ({ ...kind, takes: 'Kafka', needsOwnServers: true }));
