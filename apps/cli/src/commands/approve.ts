import { MillraceError } from '@millrace/core';
import { approve as approveSchemas, readStatuses, routesOf, TopicSchemas } from '@millrace/tables';
import { isNamedBy } from '../choose-tables.js';
import { cell, print } from '../output.js';
import type { Session } from '../session.js';

export default async function approve(session: Session, globs: string[]): Promise<void> {
  const { config } = session;
  const [kafka, registry] = [await session.kafka(), await session.registry()];
  const isNamed = (name = ''): boolean => globs.some((glob) => isNamedBy(glob, name));
  const waiting = (await readStatuses(kafka, config)).filter(
    ({ problem, topic, table }) =>
      problem?.code === 'awaiting-approval' && (globs.length === 0 || isNamed(topic) || isNamed(table)),
  );
  if (waiting.length === 0) {
    throw new MillraceError(
      'request-refused',
      `No change ${globs.length > 0 ? `to ${globs.join(', ')} ` : ''}waits for approval.`,
      '`millrace status` shows those that do.',
    );
  }
  for (const { name, topic, table, problem } of new Map(
    waiting.map((status) => [`${status.name}/${status.topic}`, status]),
  ).values()) {
    for (const route of routesOf(config.sinks, topic).filter(({ sinkName }) => sinkName === name)) {
      await approveSchemas(
        { topics: kafka, logger: session.logger },
        route,
        await new TopicSchemas(registry, route).all(),
      );
      await print([`Approved for ${cell(table ?? topic)}: ${cell(problem?.message.replace(/^.*?: /, '') ?? '')}`]);
    }
  }
}
