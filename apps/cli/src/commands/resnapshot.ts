import { sendCommand } from '@millrace/contracts';
import { readStatuses } from '@millrace/tables';
import { chooseTables } from '../choose-tables.js';
import { cell, print } from '../output.js';
import type { Session } from '../session.js';

export default async function resnapshot(session: Session, globs: string[]): Promise<void> {
  const kafka = await session.kafka();
  const captured = (await readStatuses(kafka, session.config)).flatMap(({ role, name, table }) =>
    role === 'source' && table ? [{ source: name, table }] : [],
  );
  const chosen = chooseTables(captured, globs, ({ table }) => [table]);
  for (const source of new Set(chosen.map((entry) => entry.source))) {
    const tables = chosen.filter((entry) => entry.source === source).map(({ table }) => table);
    await sendCommand(kafka, source, { command: 'resnapshot', tables });
    await print(tables.map((table) => `Asked source ${source} to copy ${cell(table)} again.`));
  }
}
