import { commandFormat, commandTopic, type SourceCommand, type TopicInfo, type Topics } from '@millrace/contracts';
import { hasCode, type Logger, messageOf } from '@millrace/core';
import { z } from 'zod';

export const COMMANDS_LANE = 'commands';
export const commandsStateSchema = z.object({ kind: z.literal('commands'), topicId: z.string(), offset: z.number() });
export type CommandsState = z.output<typeof commandsStateSchema>;

/** Reads a source's command topic. The caller stores `state` together with the effect of the commands. */
export class CommandReader {
  private constructor(
    private readonly topics: Topics,
    private readonly topic: TopicInfo,
    private offset: number,
    private readonly end: number,
    private readonly logger: Logger,
  ) {}

  /** A source's first start copies everything, so it passes over what is there already. */
  static async open(
    topics: Topics,
    source: string,
    stored: CommandsState | undefined,
    logger: Logger,
  ): Promise<CommandReader> {
    const topic = await topics.ensure(commandTopic(source), 'control');
    const [{ start, stable }] = await topics.bounds(topic);
    const offset = !stored ? stable : stored.topicId === topic.id ? Math.max(start, stored.offset) : start;
    if (stored?.topicId === topic.id && stored.offset < start) {
      const remedy = '`millrace status` shows any mirror that waits for a copy, and `millrace resnapshot` asks again.';
      logger.warn({ code: 'records-lost', remedy }, `Commands expired from topic ${topic.name} before they were read.`);
    }
    return new CommandReader(topics, topic, offset, stable, logger);
  }

  get state(): CommandsState {
    return { kind: 'commands', topicId: this.topic.id, offset: this.offset };
  }

  /** Whether it has read all that was there when it was opened. */
  get caughtUp(): boolean {
    return this.offset >= this.end;
  }

  /** The next commands; none after a short quiet. */
  async next(signal: AbortSignal): Promise<SourceCommand[]> {
    const commands: SourceCommand[] = [];
    for (const { lists, nextOffset } of await this.topics.fetch(this.topic, new Map([[0, this.offset]]), signal)) {
      for (const list of lists) {
        for (let index = 0; index < list.length; index++) commands.push(...this.decode(list.at(index).value));
      }
      this.offset = nextOffset;
    }
    return commands;
  }

  private decode(value: Buffer | null): SourceCommand[] {
    try {
      return [commandFormat.decode(value ?? '')];
    } catch (error) {
      if (!hasCode(error, 'unknown-format')) throw error;
      this.logger.warn({ topic: this.topic.name }, `${messageOf(error)} It is ignored.`);
      return [];
    }
  }
}
