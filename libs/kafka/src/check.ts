/** For `millrace check`: the ACLs that are missing, and the topics that are unsafe or cannot be made. */
import type { Config } from '@millrace/config';
import type { TopicKind } from '@millrace/contracts';
import { type Problem, problemOf } from '@millrace/core';
import type { Brokers } from './brokers.js';
import type { KafkaCluster } from './cluster.js';
import type { Message } from './driver.js';
import { errorName, type Outcome, Refusal } from './faults.js';
import { groupBy, metadataMessage, type TopicMetadata } from './messages.js';
import { kafkaNeeds, type Need, type Operation } from './security/acls.js';
import { stock } from './stock-messages.js';

/** Each operation's bit among a topic's allowed ones. */
const BITS: Readonly<Record<Operation, number>> = { Read: 3, Write: 4, Create: 5, Describe: 8, DescribeConfigs: 10 };
const NOT_TOLD = -(2 ** 31);
/** A controller limits the partitions of one request. */
const TOPICS_AT_ONCE = 50;
const SHOWN_NAMES = 5;

const isDenied = (outcome: Outcome): boolean => errorName(outcome).endsWith('AUTHORIZATION_FAILED');

export interface KafkaFindings {
  readonly problems: Problem[];
  readonly warnings: Problem[];
}

/** It changes nothing. `coming` are the topics that the sources will make. */
export async function checkKafka(
  cluster: KafkaCluster,
  config: Config,
  coming: readonly string[],
): Promise<KafkaFindings> {
  const { brokers } = cluster;
  const needs = kafkaNeeds(config, [...new Set([...(await cluster.list()).map(({ name }) => name), ...coming])]);
  const names = [...new Set(needs.filter(({ resource }) => resource === 'topic').map(({ name }) => name))];
  const metadata = await brokers.patiently(() => brokers.sendToAny(metadataMessage(names, true)));
  const topics = new Map(metadata.topics.map((topic) => [topic.name, topic]));
  const ours = [...new Map(needs.flatMap(({ name, kind }) => (kind ? [[name, kind] as const] : [])))];

  const findings: KafkaFindings = { problems: [], warnings: [] };
  const absent = ours.filter(([name]) => topics.get(name)?.errorCode !== 0);
  const uncreatable = await rehearse(cluster, absent, findings);
  const missing: Need[] = [];
  for (const need of needs) {
    const topic = need.resource === 'topic' ? topics.get(need.name) : undefined;
    const operations = topic
      ? need.operations.filter((each) => (each === 'Create' ? uncreatable.has(need.name) : !allows(topic, each)))
      : need.resource !== 'topic' && isDenied(await tryOut(brokers, need))
        ? need.operations
        : [];
    if (operations.length > 0) missing.push({ ...need, operations });
  }
  findings.problems.push(...grantsFor(missing));

  for (const [name, kind] of ours) {
    const topic = topics.get(name);
    if (topic?.errorCode !== 0 || !allows(topic, 'DescribeConfigs')) continue;
    await cluster.inspect(name, kind).then(
      (weakness) => weakness && findings.warnings.push(weakness),
      (error: unknown) => findings.problems.push(problemOf(error)),
    );
  }
  return findings;
}

function allows(topic: TopicMetadata, operation: Operation): boolean {
  return !isDenied(topic) && (topic.allowed === NOT_TOLD || (topic.allowed & (1 << BITS[operation])) !== 0);
}

/** Returns the topics that this user may not create. */
async function rehearse(
  { brokers, maker }: KafkaCluster,
  topics: readonly (readonly [string, TopicKind])[],
  { problems }: KafkaFindings,
): Promise<Set<string>> {
  const outcomes = [];
  for (let at = 0; at < topics.length; at += TOPICS_AT_ONCE) {
    outcomes.push(...(await brokers.patiently(() => maker.rehearse(topics.slice(at, at + TOPICS_AT_ONCE)))));
  }
  const refusals = outcomes.map((outcome) => new Refusal(outcome, `create topic ${outcome.topic}`));
  // All topics have the same settings, so one refusal tells it.
  const unsuited = refusals.find(({ code }) => code === 'bad-config');
  if (unsuited) problems.push(problemOf(unsuited));
  return new Set(outcomes.filter(isDenied).map(({ topic }) => topic));
}

/** Any broker looks at the ACLs first, and then finds that no such member or producer exists. */
async function tryOut(brokers: Brokers, { resource, name, operations }: Need): Promise<Outcome> {
  const ask = <Reply>(message: Message<Reply>): Promise<Reply> => brokers.patiently(() => brokers.sendToAny(message));
  if (resource !== 'group') {
    return ask(
      await stock('EndTxn', { transactionalId: name, producerId: -1, producerEpoch: -1, transactionResult: false }),
    );
  }
  return operations.includes('Read')
    ? ask(await stock('Heartbeat', { groupId: name, groupGenerationId: -1, memberId: 'nobody' }))
    : (await ask(await stock('DescribeGroups', { groupIds: [name] }))).groups[0];
}

function grantsFor(missing: readonly Need[]): Problem[] {
  const alike = groupBy(missing, ({ service, resource, operations }) => [service, resource, ...operations].join());
  return alike.map(([, needs]) => {
    const [{ service, resource, operations }] = needs;
    const names = [...new Set(needs.map(({ name }) => name))];
    const more = names.length > SHOWN_NAMES ? ` and ${names.length - SHOWN_NAMES} more` : '';
    const shown = `${resource}${names.length > 1 ? 's' : ''} ${names.slice(0, SHOWN_NAMES).join(', ')}${more}`;
    return {
      code: 'missing-grant',
      message: `${service} needs ${operations.join(', ')} on ${shown}, which Kafka denies this user.`,
      remedy: "Allow it in Kafka's ACLs; docs/privileges.md lists them all.",
    };
  });
}
