import { setMaxListeners } from 'node:events';
import type { Address } from '@millrace/config';
import { hasCode, type Logger, pause } from '@millrace/core';
import type { Message } from './driver.js';
import { check, errorName, passingFault, topicGone, unreachable } from './faults.js';
import { addressText, Link } from './link.js';
import { type Metadata, metadataMessage, type TopicMetadata } from './messages.js';
import type { Access } from './security/access.js';
import { stock } from './stock-messages.js';

/** Elections and new topics settle within this. */
const FAULT_PATIENCE_MS = 15_000;
/** Enough to replace a connection that was cut. A longer outage is the caller's to wait for. */
const OUTAGE_PATIENCE_MS = 1000;
const LONGEST_PAUSE_MS = 250;

const COORDINATOR_TYPES = { group: 0, transaction: 1 };
const NO_SUCH_TOPIC = ['UNKNOWN_TOPIC_OR_PARTITION', 'INVALID_TOPIC_EXCEPTION'];
const CLOSED = 'Millrace closed the connection';

/** The connections to a cluster, and which broker leads what. */
export class Brokers {
  private readonly closing = new AbortController();
  private readonly links = new Map<string, Map<string, Link>>();
  private readonly routes = new Map<string, Promise<TopicMetadata | undefined>>();
  /** Those that were up at the last look. */
  advertised: readonly Address[] = [];
  /** The broker that last answered a question that any could. */
  private favourite: Address | undefined;

  constructor(
    private readonly bootstrap: readonly Address[],
    private readonly access: Access,
    private readonly logger: Logger,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /** A connection serves one request at a time, so each `channel` has its own, and none waits for another. */
  async send<Reply>(address: Address, message: Message<Reply>, channel = 'questions'): Promise<Reply> {
    const key = addressText(address);
    if (this.closing.signal.aborted) throw unreachable(key, CLOSED);
    const links = this.links.get(channel) ?? new Map<string, Link>();
    let link = links.get(key);
    if (!link || link.failure) {
      this.logger.debug({ broker: key, channel, after: link?.failure?.message }, 'Connecting to Kafka');
      link = new Link(address, this.access);
      this.links.set(channel, links.set(key, link));
    }
    return link.send(message);
  }

  async sendToAny<Reply>(message: Message<Reply>): Promise<Reply> {
    const known = new Map([...this.bootstrap, ...this.advertised].map((address) => [addressText(address), address]));
    const candidates = this.favourite ? [this.favourite] : [...known.values()];
    const attempts = candidates.map(async (address) => ({ address, reply: await this.send(address, message) }));
    try {
      const { address, reply } = await Promise.any(attempts);
      this.favourite = address;
      return reply;
    } catch (error) {
      this.favourite = undefined;
      // A refusal says more than a broker that is down.
      const errors: unknown[] = (error as AggregateError).errors;
      throw errors.find((each) => !hasCode(each, 'unreachable')) ?? errors[0];
    }
  }

  /** Repeats a task that is safe to repeat, through passing faults. The pauses start at a millisecond. */
  async patiently<T>(task: () => Promise<T>): Promise<T> {
    const start = performance.now();
    for (let delay = 1; ; delay = Math.min(delay * 1.3, LONGEST_PAUSE_MS)) {
      try {
        return await task();
      } catch (error) {
        const waited = performance.now() - start;
        const passing = hasCode(error, 'server-fault') && waited < FAULT_PATIENCE_MS;
        const cut = hasCode(error, 'unreachable') && waited < OUTAGE_PATIENCE_MS;
        if (this.closing.signal.aborted || !(passing || cut)) throw error;
        await pause(cut ? Math.max(delay, waited) : delay, this.closing.signal);
      }
    }
  }

  async metadata(topics: readonly string[] | 'all'): Promise<Metadata> {
    const metadata = await this.sendToAny(metadataMessage(topics));
    this.advertised = metadata.brokers;
    return metadata;
  }

  async ping(): Promise<void> {
    const { brokers, controller } = await this.metadata([]);
    await this.send(controller ?? brokers[0], metadataMessage([]));
  }

  /** A fresh answer, which `route` then remembers. */
  describe(name: string): Promise<TopicMetadata | undefined> {
    const answer = this.metadata([name]).then(({ topics: [topic] }) => {
      if (NO_SUCH_TOPIC.includes(errorName(topic))) return undefined;
      check(topic, `describe topic ${name}`);
      return topic;
    });
    this.routes.set(name, answer);
    return answer;
  }

  /** The topic's leaders as last seen. It must exist, and with `id` if that is given. */
  async route(name: string, id?: string): Promise<TopicMetadata> {
    const suits = (topic?: TopicMetadata): topic is TopicMetadata => !!topic && (id ?? topic.id) === topic.id;
    const remembered = await this.routes.get(name)?.catch(() => undefined);
    if (suits(remembered)) return remembered;
    const fresh = await this.describe(name);
    if (suits(fresh)) return fresh;
    throw topicGone(name);
  }

  forgetRoute(name: string): void {
    this.routes.delete(name);
  }

  /** Runs `task` patiently, and looks the leaders up anew after each failure. */
  withRoute<T>(name: string, id: string | undefined, task: (topic: TopicMetadata) => Promise<T>): Promise<T> {
    return this.patiently(async () => {
      try {
        return await task(await this.route(name, id));
      } catch (error) {
        this.forgetRoute(name);
        throw error;
      }
    });
  }

  async coordinator(type: keyof typeof COORDINATOR_TYPES, id: string): Promise<Address> {
    const fields = { groupId: id, coordinatorType: COORDINATOR_TYPES[type] };
    const reply = await this.sendToAny(await stock('GroupCoordinator', fields));
    check(reply, `find the coordinator of ${type} ${id}`);
    return reply.coordinator;
  }

  closeChannel(channel: string): void {
    for (const link of this.links.get(channel)?.values() ?? []) link.close(CLOSED);
    this.links.delete(channel);
  }

  close(): void {
    this.closing.abort();
    for (const channel of this.links.keys()) this.closeChannel(channel);
  }
}

export function leaderOf(topic: TopicMetadata, partition: number): Address {
  const address = topic.leaders.at(partition)?.address;
  if (!address) throw passingFault(`Partition ${partition} of topic ${topic.name} has no leader.`);
  return address;
}
