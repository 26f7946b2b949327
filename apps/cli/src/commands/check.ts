import { sinksOfType, sourcesOf } from '@millrace/config';
import {
  describeRecords,
  logSchemaText,
  nextTableSchema,
  type SchemaRegistry,
  type SourceTable,
  type SubjectVersion,
  tableTopic,
  type Topics,
  valueSchemaText,
  valueSubject,
} from '@millrace/contracts';
import { MillraceError, type Problem, problemOf } from '@millrace/core';
import type { Metastore } from '@millrace/hive';
import { checkKafka } from '@millrace/kafka';
import { checkLogSource } from '@millrace/logfiles';
import { checkMysqlSource } from '@millrace/mysql';
import { checkFileSink, fullName, planRoute, routesOf, TopicSchemas } from '@millrace/tables';
import { print } from '../output.js';
import type { Session } from '../session.js';

/** Collects problems instead of stopping at the first. */
class Findings {
  readonly lines: string[] = [];
  readonly problems: Problem[] = [];

  add(mark: 'problem' | 'warning', subject: string, problem: Problem): void {
    if (mark === 'problem') this.problems.push(problem);
    this.lines.push(`${mark.padEnd(8)} ${subject}: ${problem.message}`, `${' '.repeat(9)}${problem.remedy}`);
  }

  ok(subject: string): void {
    this.lines.push(`${'ok'.padEnd(8)} ${subject}`);
  }

  async attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.add('problem', subject, problemOf(error));
      return undefined;
    }
  }

  reach<T extends object>(
    subject: string,
    open: () => Promise<T>,
    ping: (server: T) => Promise<unknown>,
  ): Promise<T | undefined> {
    return this.attempt(subject, async () => {
      const server = await open();
      await ping(server);
      this.ok(subject);
      return server;
    });
  }
}

/** It changes nothing anywhere. */
export default async function check(session: Session): Promise<void> {
  const { config } = session;
  const { impala } = config;
  const findings = new Findings();
  const ping = (server: { ping(): Promise<void> }): Promise<void> => server.ping();
  const hasSinks = Object.keys(config.sinks).length > 0;
  findings.ok('config');
  const [kafka, registry, metastore, coming] = await Promise.all([
    findings.reach('kafka', () => session.kafka(), ping),
    findings.reach('registry', () => session.registry(), ping),
    hasSinks ? findings.reach('metastore', () => session.metastore(), ping) : undefined,
    checkSources(session, findings),
    Object.keys(sinksOfType(config.sinks, 'acid')).length > 0 && findings.reach('hdfs', () => session.hdfs(), ping),
    ...Object.entries(sinksOfType(config.sinks, 'hdfs')).map(([name, sink]) =>
      findings.reach(
        `storage of sink ${name}`,
        () => session.storage(),
        (files) => checkFileSink(files, sink),
      ),
    ),
    impala &&
      findings.reach(
        'impala',
        () => session.impala(impala),
        (server) => server.execute('SHOW DATABASES'),
      ),
    config.hive?.server &&
      findings.reach(
        'hiveserver2',
        () => session.hiveServer(),
        (server) => server.rows('SHOW DATABASES'),
      ),
  ]);
  const ofKafka = kafka && (await findings.attempt('kafka', () => checkKafka(kafka, config, [...coming.keys()])));
  for (const problem of ofKafka?.problems ?? []) findings.add('problem', 'kafka', problem);
  for (const warning of ofKafka?.warnings ?? []) findings.add('warning', 'kafka', warning);
  const ddl =
    kafka && registry && metastore ? await checkSinks(session, findings, { kafka, registry, metastore }, coming) : [];
  const count = findings.problems.length;
  await print([
    ...findings.lines,
    ...(ddl.length > 0 ? ['', 'DDL that would be run:', ...ddl.map((statement) => `  ${statement};`)] : []),
    '',
    count === 0 ? 'No problems.' : `${count} problem${count === 1 ? '' : 's'}.`,
  ]);
  if (count > 0) process.exitCode = findings.problems.some(({ code }) => code === 'bad-config') ? 2 : 1;
}

/** The schema that a source will register, given the subject's versions so far. */
type ComingSchema = (versions: readonly SubjectVersion[]) => string | undefined;

/** Returns the topics that the sources will fill. */
async function checkSources({ config }: Session, findings: Findings): Promise<Map<string, ComingSchema>> {
  const coming = new Map<string, ComingSchema>();
  const report = (
    subject: string,
    found: Record<'problems' | 'warnings', readonly Problem[]>,
    count: number,
    noun: string,
  ): void => {
    for (const problem of found.problems) findings.add('problem', subject, problem);
    for (const warning of found.warnings) findings.add('warning', subject, warning);
    if (found.problems.length === 0) findings.ok(`${subject}: ${count} ${noun}${count === 1 ? '' : 's'}`);
  };
  for (const [name, source] of sourcesOf(config, 'mysql')) {
    const found = await findings.attempt(`source ${name}`, () => checkMysqlSource(name, source));
    if (!found) continue;
    report(`source ${name}`, found, found.tables.length, 'table');
    for (const table of found.tables) {
      coming.set(tableTopic(table.source, table.database, table.table), (versions) => nextSchemaOf(table, versions));
    }
  }
  for (const [name, source] of sourcesOf(config, 'log')) {
    const found = await findings.attempt(`source ${name}`, () => checkLogSource(source));
    if (!found) continue;
    report(`source ${name}`, found, found.files, 'file');
    // Once the source has run, it knows more of inferred columns than one file's start tells.
    const isNews = (versions: readonly SubjectVersion[]): boolean =>
      versions.length === 0 || source.columns !== undefined;
    if (found.columns.length > 0)
      coming.set(name, (versions) => (isNews(versions) ? logSchemaText(name, found.columns) : undefined));
  }
  return coming;
}

interface Servers {
  readonly kafka: Topics;
  readonly registry: SchemaRegistry;
  readonly metastore: Metastore;
}

async function checkSinks(
  { config }: Session,
  findings: Findings,
  { kafka, registry, metastore }: Servers,
  coming: ReadonlyMap<string, ComingSchema>,
): Promise<string[]> {
  const topics = new Set([...(await kafka.list()).map(({ name }) => name), ...coming.keys()]);
  const routes = [...topics].sort().flatMap((topic) => routesOf(config.sinks, topic));
  const takenBy = new Map<string, string>();
  const ddl: string[] = [];
  for (const route of routes) {
    await findings.attempt(`sink ${route.sinkName}, topic ${route.topic}`, async () => {
      const schemas = new TopicSchemas(withComingSchema(registry, route.topic, coming.get(route.topic)), route);
      const plan = await planRoute(metastore, route, await schemas.all());
      const table = plan.name && fullName(plan.name);
      if (table && takenBy.has(table)) {
        const remedy = 'Give the sink a `table` such as "%{database}_%{table}", or another `database`.';
        throw new MillraceError(
          'wrong-owner',
          `The table ${table} would also be filled from ${takenBy.get(table)}.`,
          remedy,
        );
      }
      if (table) takenBy.set(table, route.topic);
      ddl.push(...plan.tables.flatMap((change) => change.ddl));
      if (plan.refusal) throw plan.refusal;
    });
  }
  for (const name of Object.keys(config.sinks).filter((sink) => !routes.some(({ sinkName }) => sinkName === sink))) {
    const remedy =
      'Check them: the topic of a MySQL table is <source>.<database>.<table>, and that of a log <source>. Kafka hides topics that this user may not describe.';
    findings.add('warning', `sink ${name}`, {
      code: 'bad-config',
      message: 'Its `topics` match no topic yet.',
      remedy,
    });
  }
  return ddl;
}

/** The registry as it will be once the source has run. */
function withComingSchema(registry: SchemaRegistry, topic: string, coming: ComingSchema | undefined): SchemaRegistry {
  return {
    byId: (id) => registry.byId(id),
    versions: async (subject) => {
      const versions = await registry.versions(subject);
      const schema = subject === valueSubject(topic) ? coming?.(versions) : undefined;
      return schema === undefined ? versions : [...versions, { id: 0, schema }];
    },
  };
}

function nextSchemaOf(table: SourceTable, versions: readonly SubjectVersion[]): string {
  const registered = versions
    .map(({ schema }) => describeRecords(schema))
    .flatMap(({ stamp, columns }) => (stamp ? [{ stamp, columns }] : []));
  const origin = registered.at(-1)?.stamp.origin ?? table.origin;
  return valueSchemaText(nextTableSchema({ ...table, origin }, registered.at(-1), registered));
}
