/** What each service needs of Kafka's ACLs. docs/privileges.md has the same as a table. */
import { type Config, matchesAny, sourcesOf } from '@millrace/config';
import {
  approvalTopic,
  CHANGE_TOPIC,
  checkpointTopic,
  commandTopic,
  deadLetterTopic,
  isInternalTopic,
  NOTICE_TOPIC,
  scheduleTopic,
  sinkGroup,
  sourceGroup,
  STATUS_TOPIC,
  type TopicKind,
  transactionalIdOf,
} from '@millrace/contracts';

export type Operation = 'Describe' | 'Read' | 'Write' | 'DescribeConfigs' | 'Create';

export interface Need {
  readonly service: string;
  readonly resource: 'topic' | 'group' | 'transactional id';
  readonly name: string;
  readonly operations: readonly Operation[];
  /** Of a topic that the service makes if it is absent. Only then does it need `Create`. */
  readonly kind?: TopicKind;
}

type Entry = Omit<Need, 'service'>;

const made = (name: string, kind: TopicKind, ...operations: Operation[]): Entry => ({
  resource: 'topic',
  name,
  kind,
  operations: [...operations, 'DescribeConfigs', 'Create'],
});
const used = (name: string, ...operations: Operation[]): Entry => ({ resource: 'topic', name, operations });

const writer = (role: 'source' | 'sink', name: string): Entry[] => [
  made(checkpointTopic(role, name), 'compacted', 'Read', 'Write'),
  { resource: 'transactional id', name: transactionalIdOf(role, name), operations: ['Write'] },
];
const member = (name: string): Entry => ({ resource: 'group', name, operations: ['Read'] });

const SOURCE = [made(NOTICE_TOPIC, 'control', 'Write'), made(STATUS_TOPIC, 'compacted', 'Write')];
const follower = (...onChanges: Operation[]): Entry[] => [
  made(NOTICE_TOPIC, 'control', 'Read'),
  made(CHANGE_TOPIC, 'control', 'Read', ...onChanges),
  made(STATUS_TOPIC, 'compacted', 'Read', 'Write'),
];
const watcher = (name: string, group: string): Entry[] => [
  ...[STATUS_TOPIC, CHANGE_TOPIC, deadLetterTopic(name)].map((topic) => used(topic, 'Read')),
  { resource: 'group', name: group, operations: ['Describe'] },
];

/** `topics` are those that exist or that the sources will make. */
export function kafkaNeeds(config: Config, topics: readonly string[]): Need[] {
  const data = topics.filter((topic) => !isInternalTopic(topic));
  const needs: Need[] = [];
  const add = (service: string, entries: readonly Entry[]): void => {
    for (const entry of entries) needs.push({ service, ...entry });
  };
  for (const [name, source] of Object.entries(config.sources)) {
    const own = source.type === 'log' ? [name] : data.filter((topic) => topic.startsWith(`${name}.`));
    add(`${source.type}-source`, [
      ...SOURCE,
      ...own.map((topic) => made(topic, 'data', 'Read', 'Write')),
      made(deadLetterTopic(name), 'dead-letters', 'Write'),
      ...writer('source', source.type === 'log' && source.instance ? `${name}.${source.instance}` : name),
      member(sourceGroup(name)),
      ...(source.type === 'mysql' ? [made(commandTopic(name), 'control', 'Read')] : []),
    ]);
    add('console', watcher(name, sourceGroup(name)));
  }
  for (const [name, sink] of Object.entries(config.sinks)) {
    // A topic that the user may not describe is in no list, so one that is named outright is added.
    const named = sink.topics.filter((glob) => !/[*?]/.test(glob));
    const read = [...new Set([...data.filter((topic) => matchesAny(sink.topics, topic)), ...named])];
    const approvals = sink.drift === 'pause' ? [used(approvalTopic(name), 'Read')] : [];
    const service = sink.type === 'acid' ? 'acid-ingester' : 'hdfs-sink';
    add('drift-detector', [...follower('Write'), ...approvals, ...read.map((topic) => used(topic, 'Describe'))]);
    add(service, [
      ...(sink.type === 'acid' ? follower('Write') : follower()),
      ...approvals,
      ...read.map((topic) => used(topic, 'Read')),
      made(deadLetterTopic(name), 'dead-letters', 'Write'),
      ...writer('sink', name),
      member(sinkGroup(name)),
    ]);
    add('console', [...watcher(name, sinkGroup(name)), ...read.map((topic) => used(topic, 'Read', 'DescribeConfigs'))]);
    for (const [source, { verify }] of sourcesOf(config, 'mysql')) {
      const mirrored = sink.mode === 'append' ? [] : read.filter((topic) => topic.startsWith(`${source}.`));
      if (mirrored.length === 0) continue;
      const commands = made(commandTopic(source), 'control', 'Write');
      add(service, [commands]);
      if (sink.type !== 'acid' || verify.every === 'never') continue;
      add('verifier', [
        ...mirrored.map((topic) => used(topic, 'Read')),
        used(checkpointTopic('source', source), 'Read'),
        made(STATUS_TOPIC, 'compacted', 'Write'),
        made(scheduleTopic(source), 'compacted', 'Read', 'Write'),
        ...(verify.repair ? [commands] : []),
      ]);
    }
  }
  return needs;
}
