/** An import into a directory. */
import { type DatabaseColumn, type Field, isHidden, MillraceError, typeName } from '@millrace/core';
import { covers } from '@millrace/schema';
import { requirePlace } from '../columns/names.js';
import type { Files } from '../context.js';
import { openInput, UNEVEN_ROWS } from '../files/input.js';
import { mergeFiles } from '../files/merge.js';
import { type Placing, targetExists } from '../files/moves.js';
import { openFormat, outputOf } from '../files/output.js';
import { Stage } from '../files/stage.js';
import { badUsage, type Flags } from '../flags/flags.js';
import { SQOOP_DEFAULTS } from '../flags/text.js';
import type { Destination } from './destination.js';
import { fileLayout, type Layout } from './layout.js';
import { writeParts } from './mappers.js';

/** `name` stands in for the table's, which a query lacks. */
export function targetOf(files: Files, flags: Flags, name?: string): string {
  flags.exclusive('target-dir', 'warehouse-dir');
  const [target, warehouse] = [flags.optional('target-dir'), flags.optional('warehouse-dir')];
  if (target) return files.qualify(target);
  const table = flags.text('table') ?? name;
  if (table === undefined) throw badUsage('The rows of a query have no directory.', 'Add --target-dir.');
  // A table's name comes from the database, and must not lead elsewhere.
  const own = table.replace(/[%/:]|^\./g, (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`);
  return files.qualify(warehouse ? `${warehouse}/${own}` : own);
}

export async function directoryDestination(
  files: Files,
  flags: Flags,
  source: readonly DatabaseColumn[],
): Promise<Destination> {
  flags.exclusive('append', 'delete-target-dir');
  const target = targetOf(files, flags);
  const layout = fileLayout(source, outputOf(flags), flags);
  const mode = flags.text('incremental');
  const appends = flags.has('append') || mode === 'append';
  const key = mode && !appends ? flags.optional('merge-key') : undefined;
  const keyName = key && layout.columns[requirePlace(source, key, 'merge-key')].name;
  await Stage.sweep(files, target);
  const found = await files.status(target);
  const placing: Placing = appends ? 'append' : flags.has('delete-target-dir') || (key && found) ? 'replace' : 'create';
  if (found && placing === 'create') {
    if (!mode) throw targetExists(target);
    throw badUsage(
      `${target} exists, so --incremental lastmodified needs to know what to do.`,
      'Add --merge-key or --append.',
    );
  }
  if (found?.directory === false && (appends || key)) throw badUsage(`${target} is a file.`, 'Name a directory.');
  if (found && (appends || key)) await requireAlike(files, target, layout);
  return {
    name: target,
    layout,
    deliver() {
      const stage = Stage.for(files, target, appends && found !== undefined);
      const merged = keyName && found ? `${stage.path}/merged` : undefined;
      return {
        receipt: { stage: stage.path },
        async stage(reading) {
          const copied = await writeParts(reading, files, stage.fresh);
          if (!merged || !keyName) return copied;
          const { output, columns } = layout;
          const names = columns.map(({ name }) => name);
          const textLayout = { names, text: output.text ?? SQOOP_DEFAULTS, uneven: flags.isOn(UNEVEN_ROWS) };
          const plan = { newer: stage.fresh, older: target, into: merged, key: keyName, codec: output.codec };
          await mergeFiles(reading.host, files, plan, () => textLayout);
          return copied;
        },
        commit: () => stage.publish(placing, merged),
        settle: (before) => stage.settle(before),
      };
    },
  };
}

/** Files of two formats, or with two types for a column, could not be read together. */
async function requireAlike(files: Files, target: string, { columns, output }: Layout): Promise<void> {
  const entry = (await files.list(target)).find(
    ({ name, size, directory }) => !directory && size > 0 && !isHidden(name),
  );
  if (!entry) return;
  const path = `${target}/${entry.name}`;
  const old = await openInput(files, { path, size: entry.size }, () => ({ names: ['line'], text: SQOOP_DEFAULTS }));
  const refuse = (what: string, remedy: string): never => {
    throw new MillraceError('unsupported', `${path} ${what}, so the new files would not go with it.`, remedy);
  };
  if (old.format !== output.format) refuse(`is ${old.format}`, 'Import in that format, or into another directory.');
  const format = openFormat(output);
  for (const { name, type } of old.format === 'text' ? [] : old.fields) {
    const now: Field | undefined = columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
    const stored = now && format.storedType(now.type);
    if (!stored || covers(stored, type) || covers(type, stored)) continue;
    refuse(
      `has ${name} as ${typeName(type)}, not ${typeName(stored)}`,
      "For Sqoop's types, add -Dmillrace.times.as.millis=true, and --map-column-java with String for each decimal.",
    );
  }
}
