import { type Config, connectionOf } from '@millrace/config';
import type { Logger, Problem } from '@millrace/core';
import { KafkaCluster, KafkaGroups, Registry } from '@millrace/kafka';
import { Observer, type PipelineReport } from '@millrace/tables';
import type { Overview } from './browser/api.js';
import { Changes } from './changes.js';
import { History, type TableKey } from './history.js';
import { Letters, withoutValues } from './letters.js';
import type { Answers } from './server.js';
import { sharedLook } from './shared-look.js';

const SHOWN_CHANGES = 200;

/** All that the console reads from Kafka, for as long as somebody looks. */
export class Lookout {
  readonly report: () => Promise<PipelineReport>;
  readonly answers: Answers;
  latest: PipelineReport | undefined;
  private readonly kafka: KafkaCluster;
  private readonly history: History;

  constructor(
    private readonly config: Config,
    logger: Logger,
  ) {
    const kafka = (this.kafka = new KafkaCluster(connectionOf(config, 'kafka'), logger));
    const history = (this.history = new History(config.sinks));
    const observer = new Observer(kafka, new KafkaGroups(kafka), config, (status) => history.hear(status));
    const registry = config.console.contents ? new Registry(connectionOf(config, 'registry')) : undefined;
    const [changeLog, letterBox] = [new Changes(kafka, config), new Letters(kafka, config, registry)];
    const [changes, letters] = [sharedLook(() => changeLog.read()), sharedLook(() => letterBox.read())];
    this.report = sharedLook(async () => {
      this.latest = await observer.look();
      history.note(this.latest);
      return this.latest;
    });
    this.answers = {
      overview: async () => this.overviewOf(await this.report()),
      changes: async () => (await changes()).slice(0, SHOWN_CHANGES),
      letters,
      table: async (query) => {
        const key: TableKey = { sink: query.get('sink') || null, topic: query.get('topic') ?? '' };
        const own = (await changes()).filter(({ sink, topic }) => sink === key.sink && topic === key.topic);
        return { plots: history.plots((await this.report()).time, key), changes: own.slice(0, SHOWN_CHANGES) };
      },
    };
  }

  close(): Promise<void> {
    return this.kafka.close();
  }

  private overviewOf({ time, sources, sinks, tables }: PipelineReport): Overview {
    const { config, history } = this;
    const { contents } = config.console;
    const shown = (problem: Problem | null): Problem | null =>
      problem && !contents ? { ...problem, message: withoutValues(problem.message) } : problem;
    return {
      time,
      showsContents: contents,
      sources,
      sinks: sinks.map(({ name, type, instances }) => ({
        name,
        type,
        instances,
        database: config.sinks[name].database,
      })),
      tables: tables.map((table) => ({
        ...table,
        // It would be most of the answer, and the timeline has it.
        lastDdl: undefined,
        error: shown(table.error),
        warning: shown(table.warning),
        rate: history.rateOf(table, time),
      })),
      plots: history.plots(time),
    };
  }
}
