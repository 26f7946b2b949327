import { CHANGE_TOPIC, changeFormat, type TableChangeEntry, type Topics } from '@millrace/contracts';
import { type Logger, messageOf, type Meter } from '@millrace/core';
import type { Route } from './context.js';

/** Publishes what became of a schema change. It is for people, so a failure holds nothing up. */
export async function recordChange(
  { topics, logger, meter }: { readonly topics: Topics; readonly logger: Logger; readonly meter?: Meter },
  { sinkName, topic }: Route,
  change: Omit<TableChangeEntry, 'sink' | 'topic' | 'time'>,
  kind: 'create' | 'adopt' | 'alter' | 'rebuild' = 'alter',
): Promise<void> {
  meter?.schemaChanged(kind, change.outcome);
  const value = Buffer.from(changeFormat.encode({ sink: sinkName, topic, time: Date.now(), ...change }));
  try {
    await topics.ensure(CHANGE_TOPIC, 'control');
    await topics.send(CHANGE_TOPIC, [{ key: Buffer.from(`${sinkName}/${topic}`), value }]);
  } catch (error) {
    logger.warn({ topic }, `A change was not recorded in ${CHANGE_TOPIC}: ${messageOf(error)}`);
  }
}
