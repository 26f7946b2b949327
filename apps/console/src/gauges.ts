import type { GaugeFamily } from '@millrace/service';
import type { PipelineReport, TableReport } from '@millrace/tables';

type Family = GaugeFamily<PipelineReport | undefined>;
type Sample = readonly [labels: Record<string, string>, value: number | null];

/** A value that is not known is left out, never given as 0. */
function family(name: string, help: string, labels: string[], of: (report: PipelineReport) => Sample[]): Family {
  const isKnown = (sample: Sample): sample is [Record<string, string>, number] => sample[1] !== null;
  return { name, help, labels, samples: (report) => (report ? of(report).filter(isKnown) : []) };
}

function byTable(name: string, help: string, extra: string[], of: (table: TableReport) => Sample): Family {
  return family(name, help, ['sink', 'topic', ...extra], ({ tables }) =>
    tables.map((table) => {
      const [labels, value] = of(table);
      return [{ sink: table.sink ?? '', topic: table.topic, ...labels }, value];
    }),
  );
}

/** The metrics of the pipeline as a whole, which no single service could give once it has stopped. */
export const GAUGES: readonly Family[] = [
  {
    name: 'pipeline_observed',
    help: 'Whether the console could read the state of the pipeline from Kafka.',
    labels: [],
    samples: (report) => [[{}, report ? 1 : 0]],
  },
  family('instances', 'Processes that run a source or a sink.', ['role', 'name'], ({ sources, sinks }) => [
    ...sources.map(({ name, instances }): Sample => [{ role: 'source', name }, instances]),
    ...sinks.map(({ name, instances }): Sample => [{ role: 'sink', name }, instances]),
  ]),
  family('partitions_paused', 'Partitions that a sink does not read now.', ['sink', 'reason'], ({ sinks }) =>
    sinks.flatMap(({ name: sink, pausedPartitions }) =>
      [...pausedPartitions].map(([reason, count]): Sample => [{ sink, reason }, count]),
    ),
  ),
  byTable('table_freshness_seconds', 'The table has every change that is older than this.', [], (table) => [
    {},
    table.freshnessSeconds,
  ]),
  byTable('consumer_lag_records', 'Offsets that the sink has yet to read.', [], ({ lag }) => [{}, lag]),
  byTable('retention_left_seconds', 'Time until Kafka may delete an unread record.', [], (table) => [
    {},
    table.retentionLeftSeconds,
  ]),
  byTable(
    'table_state',
    "One for the table's state, with its problem's code.",
    ['state', 'code'],
    ({ state, error }) => [{ state, code: error?.code ?? '' }, 1],
  ),
  byTable('table_warning', 'One while rows flow, but something needs a person.', ['code'], ({ warning }) => [
    { code: warning?.code ?? '' },
    warning && 1,
  ]),
  byTable('copy_progress_rows', 'Rows that the source has sent of the copy under way.', [], ({ copy }) => [
    {},
    copy && copy.rows,
  ]),
  byTable('verify_timestamp_seconds', 'When the last verify began, with its outcome.', ['outcome'], ({ verified }) => [
    { outcome: verified?.outcome ?? '' },
    verified && verified.time / 1000,
  ]),
];
