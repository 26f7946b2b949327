import { replayLetters } from '@millrace/tables';
import { print } from '../output.js';
import type { Session } from '../session.js';
import { withSinkTables } from '../sink-tables.js';

export default async function replay(
  session: Session,
  globs: string[],
  { dryRun = false }: { dryRun?: boolean },
): Promise<void> {
  await withSinkTables(session, globs, async (tables) => {
    for (const { name, context } of tables) {
      const { replayed, outdated, unreadable } = await replayLetters(context, dryRun);
      const outcome = `${replayed} replayed, ${outdated} dropped for a newer row, ${unreadable} still unreadable`;
      await print([`${name}: ${outcome}${dryRun ? ' (dry run)' : ''}.`]);
      if (unreadable > 0) process.exitCode = 1;
    }
  });
}
