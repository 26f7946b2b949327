import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, MillraceError } from '@millrace/core';
import { packagePath, STACK_CONFIG } from '@millrace/stack';
import { print } from '../output.js';
import type { FormatFlags } from '../samples/flags.js';
import type { Session } from '../session.js';

export default async function init({ configPath }: Session, from: string, flags: FormatFlags): Promise<void> {
  const connections = Object.entries(STACK_CONFIG).map(
    ([section, settings]) => `${section}: ${JSON.stringify(settings)}`,
  );
  const head = ['# These are the addresses of `millrace stack up`. Put those of your cluster here.', ...connections];
  const text = [
    `# yaml-language-server: $schema=${schemaFrom(configPath)}`,
    ...head,
    '',
    await sectionsFor(from, flags),
  ].join('\n');
  await writeFile(configPath, text, { flag: 'wx' }).catch((error: unknown) => {
    const remedy = 'An existing file is never replaced; name another with -c.';
    throw new MillraceError('bad-usage', `${configPath} was not written: ${messageOf(error)}.`, remedy);
  });
  await print([`Wrote ${configPath}. Look it over, then run \`millrace check\`.`]);
}

/** A path into the project's own node_modules holds on every checkout of it. */
function schemaFrom(configPath: string): string {
  const schema = packagePath('millrace.schema.json');
  const near = relative(dirname(configPath), schema);
  return near.startsWith('..') ? pathToFileURL(schema).href : `./${near}`;
}

async function sectionsFor(from: string, flags: FormatFlags): Promise<string> {
  // What may be a mistyped URL goes where its password is not shown.
  const isUrl = !existsSync(from) && /:\/\/|^(jdbc:|mysql:)|@/i.test(from);
  if (isUrl) return (await import('@millrace/mysql')).mysqlConfigText(from);
  return (await import('../samples/config-text.js')).logConfigText(from, flags);
}
