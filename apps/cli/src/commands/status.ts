import { KafkaGroups } from '@millrace/kafka';
import { Observer, type TableReport } from '@millrace/tables';
import { aligned, cell, print } from '../output.js';
import type { Session } from '../session.js';

export default async function status(session: Session, { json }: { json?: boolean }): Promise<void> {
  const kafka = await session.kafka();
  const { tables } = await new Observer(kafka, new KafkaGroups(kafka), session.config).look();
  await print(json ? [JSON.stringify({ tables }, null, 2)] : asText(tables));
}

function asText(reports: readonly TableReport[]): string[] {
  if (reports.length === 0) return ['No tables yet: `millrace run` has not published any.'];
  const rows = reports.map((report) => {
    const { topic, table, state, lag, rows, deadLetters, unheldValues, retentionLeftSeconds: left } = report;
    const shown = report.stopped.length > 0 && !report.error ? 'stopped' : state;
    return [
      topic,
      table,
      shown,
      lag,
      report.freshnessSeconds === null ? null : span(report.freshnessSeconds),
      rows,
      deadLetters,
      unheldValues,
      left === null ? null : span(left),
      verdict(report),
    ].map((value) => cell(String(value ?? '-')));
  });
  const errors = reports.flatMap(({ topic, error, warning }) =>
    [error, warning].flatMap((it) => (it ? ['', `${topic}: ${cell(it.message)}`, `  ${cell(it.remedy)}`] : [])),
  );
  const stopped = [...new Set(reports.flatMap((report) => report.stopped))].flatMap((service) => {
    const count = reports.filter((report) => report.stopped.includes(service)).length;
    return ['', `No ${service} runs for ${count} of ${reports.length} tables; \`millrace run\` starts it.`];
  });
  return [
    ...aligned([
      ['TOPIC', 'TABLE', 'STATE', 'LAG', 'FRESHNESS', 'ROWS', 'DEAD LETTERS', 'NULLED', 'RETENTION LEFT', 'VERIFIED'],
      ...rows,
    ]),
    ...stopped,
    ...errors,
  ];
}

function verdict({ verified }: TableReport): string | null {
  if (!verified) return null;
  const ago = span(Math.max(0, Date.now() - verified.time) / 1000);
  return `${verified.outcome.replace('-', ' ')} ${ago} ago${verified.repair ? ', repair asked' : ''}`;
}

function span(seconds: number): string {
  const [size, unit] = (
    [
      [86_400, 'd'],
      [3600, 'h'],
      [60, 'm'],
    ] as const
  ).find(([size]) => seconds >= size * 2) ?? [1, 's'];
  return `${Math.floor(seconds / size)}${unit}`;
}
