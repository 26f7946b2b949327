import {
  type GroupMember,
  type Groups,
  sinkGroup,
  sourceGroup,
  type SurveyedTopic,
  type TableStatus,
  type Topics,
  VERIFIER_ROLE,
} from '@millrace/contracts';
import type { Route } from '../context.js';
import { routeKey, routesOf } from '../routes.js';
import { Backlogs } from './backlogs.js';
import { Board, type Pipeline } from './board.js';
import { latestByPartition, mergeHosts, mergeInstances } from './merge.js';
import { reportOn, type TableReport } from './report.js';

/** A source or a sink. */
export interface EndReport {
  readonly name: string;
  readonly type: string;
  /** How many processes run it now. */
  readonly instances: number;
}

export interface PipelineReport {
  readonly time: number;
  /** `lagSeconds` is how far Kafka is behind the source; null until it has first caught up. */
  readonly sources: readonly (EndReport & { readonly lagSeconds: number | null })[];
  /** `pausedPartitions` counts those that it does not read now, by the code of the reason. */
  readonly sinks: readonly (EndReport & { readonly pausedPartitions: ReadonlyMap<string, number> })[];
  readonly tables: readonly TableReport[];
}

type Members = ReadonlyMap<string, readonly GroupMember[]>;

/** Sees a pipeline through Kafka alone, and so sees all its instances. Each look reads only what is new. */
export class Observer {
  private readonly board: Board;
  private readonly backlogs: Backlogs;

  constructor(
    private readonly topics: Topics,
    private readonly groups: Groups,
    private readonly pipeline: Pipeline,
    onStatus?: (status: TableStatus) => void,
  ) {
    this.board = new Board(topics, pipeline, onStatus);
    this.backlogs = new Backlogs(topics);
  }

  /** Not to be called again before it has answered. */
  async look(): Promise<PipelineReport> {
    const { sources, sinks } = this.pipeline;
    const names = [...Object.keys(sinks).map(sinkGroup), ...Object.keys(sources).map(sourceGroup)];
    const members: Members = new Map(
      await Promise.all(names.map(async (name) => [name, await this.groups.members(name)] as const)),
    );
    // The heartbeats come first: all that they vouch for is then before the topics' ends.
    await this.board.catchUp();
    const time = Date.now();
    const surveyed = await this.topics.survey((topic) => routesOf(sinks, topic).length > 0);
    const present = new Map(surveyed.map((topic) => [topic.name, topic]));
    const said = new Map<string, TableStatus[]>(surveyed.map(({ name }) => [name, []]));
    for (const status of this.board.statuses.values()) {
      // Another config's source matters only while its topic exists.
      if (status.role === 'source' && !Object.hasOwn(sources, status.name) && !present.has(status.topic)) continue;
      said.set(status.topic, [...(said.get(status.topic) ?? []), status]);
    }
    const looks = [...said.keys()].sort().flatMap((topic) => {
      const routes = routesOf(sinks, topic);
      const seen = { topic, time, members, surveyed: present.get(topic), said: said.get(topic) ?? [] };
      return (routes.length > 0 ? routes : [undefined]).map((route) => this.lookAt(route, seen));
    });
    const tables = await Promise.all(looks);
    const endOf = (name: string, type: string, group: string): EndReport => ({
      name,
      type,
      instances: members.get(group)?.length ?? 0,
    });
    return {
      time,
      sources: Object.entries(sources).map(([name, { type }]) => {
        const currentAt = this.board.clocks.get(name)?.currentAt();
        const lagSeconds = currentAt === undefined ? null : Math.max(0, time - currentAt) / 1000;
        return { ...endOf(name, type, sourceGroup(name)), lagSeconds };
      }),
      sinks: Object.entries(sinks).map(([name, { type }]) => ({
        ...endOf(name, type, sinkGroup(name)),
        pausedPartitions: pausedPartitions(name, surveyed, said),
      })),
      tables,
    };
  }

  private async lookAt(route: Route | undefined, { topic, time, members, surveyed, said }: Seen): Promise<TableReport> {
    const of = (role: TableStatus['role']): TableStatus[] =>
      said.filter((status) => status.role === role && (role === 'source' || status.name === route?.sinkName));
    const [source, sink] = [mergeHosts(of('source')), mergeInstances(of('sink'))];
    const isStopped = source && members.get(sourceGroup(source.name))?.length === 0;
    return reportOn({
      topic,
      route,
      source,
      sink,
      now: time,
      detector: of('detector').at(0),
      clock: source && this.board.clocks.get(source.name),
      stoppedSource: isStopped ? `${this.pipeline.sources[source.name].type}-source` : undefined,
      members: route && members.get(sinkGroup(route.sinkName)),
      backlog: route && surveyed && (await this.backlogs.of(route.sinkName, surveyed, sink?.offsets ?? {})),
      verified: route && this.board.verifications.get(`${VERIFIER_ROLE}/${routeKey(route)}`),
    });
  }
}

interface Seen {
  readonly topic: string;
  readonly time: number;
  readonly members: Members;
  readonly surveyed: SurveyedTopic | undefined;
  readonly said: readonly TableStatus[];
}

function pausedPartitions(
  sink: string,
  topics: readonly SurveyedTopic[],
  said: ReadonlyMap<string, readonly TableStatus[]>,
): Map<string, number> {
  const counts = new Map<string, number>();
  for (const topic of topics) {
    const own = said.get(topic.name)?.filter(({ role, name }) => role === 'sink' && name === sink) ?? [];
    for (const { problem } of latestByPartition(own).values())
      if (problem) counts.set(problem.code, (counts.get(problem.code) ?? 0) + 1);
  }
  return counts;
}
