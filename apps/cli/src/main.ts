import { readFileSync } from 'node:fs';
import { Argument, Command, CommanderError, InvalidArgumentError } from 'commander';
import { exitCodeFor, MillraceError } from '@millrace/core';
import { boundGarbage } from '@millrace/service/heap';
import { withCulvertFlags, withTwoDashes } from './culvert/flags.js';
import { withExtractDdlFlags } from './extract-ddl-flags.js';
import { withFormatFlags } from './samples/flags.js';
import type { Session } from './session.js';
import { SERVICE_NAMES } from './services.js';
import { SQOOP_TOOLS, sqoopArguments } from './sqoop/commands.js';

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

export const program = new Command('millrace')
  .description('Keeps Hive in step with MySQL, through Kafka.')
  .version(version)
  .option('-c, --config <file>', 'the config file (default: $MILLRACE_CONFIG, or millrace.yaml)')
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('(--help shows the usage)')
  .exitOverride();

let session: Session | undefined;

/** Each command is loaded only when it is called, so that none pays for another's drivers. */
function lazily<Args extends unknown[]>(
  load: () => Promise<{ default: (session: Session, ...args: Args) => Promise<void> }>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    const [{ Session }, command] = await Promise.all([import('./session.js'), load()]);
    session = new Session(() => program.opts<{ config?: string }>().config);
    await command.default(session, ...args);
  };
}

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

withFormatFlags(program.command('init'))
  .description('write a commented config for the tables that a MySQL login can see, or for files like a sample')
  .argument('<url-or-file>', 'mysql://user:password@host:port, with or without /database; or a log file')
  .action(lazily(() => import('./commands/init.js')));

withFormatFlags(program.command('preview'))
  .description('print the first rows of a log file as they would be parsed; it needs no server')
  .argument('[file]', "plain or gzip (default: the source's latest)")
  .option('-s, --source <name>', "read it with this source's settings (default: the config's only log source)")
  .option('-n, --records <count>', 'how many', wholeNumber, 20)
  .option('--json', 'print one JSON object for each row')
  .action(lazily(() => import('./commands/preview.js')));

program
  .command('run')
  .description('run the named services, or all that the config needs')
  .addArgument(new Argument('[services...]', 'what to run').choices(SERVICE_NAMES))
  .option('--once', 'stop when all that the sources held at the start is visible in Hive')
  .action(lazily(() => import('./commands/run.js')));

program
  .command('check')
  .description('report every problem with the config and the servers, and the DDL that would be run')
  .action(lazily(() => import('./commands/check.js')));

program
  .command('status')
  .description("show each table's state, lag, rows and last error")
  .option('--json', 'print JSON')
  .action(lazily(() => import('./commands/status.js')));

program
  .command('verify')
  .description('compare MySQL with Hive, value by value')
  .argument('[tables...]', '`database.table` or `table`; globs too (default: all)')
  .option('--repair', 'have the source send the rows that differ again')
  .option('--json', 'print JSON')
  .action(lazily(() => import('./commands/verify.js')));

program
  .command('resnapshot')
  .description('copy tables again, online')
  .argument('<tables...>', '`database.table` or `table`; globs too')
  .action(lazily(() => import('./commands/resnapshot.js')));

program
  .command('approve')
  .description('accept the schema changes that `drift: pause` holds back')
  .argument('[tables...]', 'Hive tables or topics; globs too (default: all)')
  .action(lazily(() => import('./commands/approve.js')));

const TABLES = 'Hive tables or topics; globs too';

for (const [name, description] of [
  ['pause', 'stop writing to tables; their records wait in Kafka'],
  ['resume', 'go on writing to paused tables'],
]) {
  program
    .command(name)
    .description(description)
    .argument('<tables...>', TABLES)
    .action(lazily(() => import('./commands/pause.js')));
}

program
  .command('compact')
  .description("merge the small files of an hdfs sink's tables now")
  .argument('<tables...>', TABLES)
  .option('--fold', "also cut a mirror's changelog down to its current rows")
  .action(lazily(() => import('./commands/compact.js')));

const offsets = program.command('offsets').description("show or set the sinks' progress in their topics");

offsets
  .command('show')
  .description('show the offsets that are stored with the rows')
  .argument('[tables...]', `${TABLES} (default: all)`)
  .option('--json', 'print JSON')
  .action(lazily(() => import('./commands/offsets-show.js')));

offsets
  .command('set')
  .description('rewind or skip; the sink may be running')
  .argument('<table>', 'a Hive table or a topic; a glob too')
  .argument('<position>', 'earliest, latest, an offset, or a time such as 2030-01-31T08:00:00Z')
  .option('-p, --partition <number>', 'only this partition', wholeNumber)
  .option('--lost', 'only the partitions whose offset the topic no longer has')
  .option('--dry-run', 'say what would happen, and change nothing')
  .action(lazily(() => import('./commands/offsets-set.js')));

const deadLetters = program.command('dead-letters').description('list or replay the records that could not be read');

deadLetters
  .command('list')
  .description('list dead letters and notices, with their origin and cause')
  .argument('[tables...]', `${TABLES} (default: all)`)
  .option('--contents', 'also print keys and values')
  .option('--all', 'also list those that a replay has settled')
  .option('--json', 'print one JSON object for each')
  .action(lazily(() => import('./commands/dead-letters-list.js')));

deadLetters
  .command('replay')
  .description('read dead letters again, and write those that can now be read to their tables')
  .argument('[tables...]', `${TABLES} (default: all)`)
  .option('--dry-run', 'say what would happen, and change nothing')
  .action(lazily(() => import('./commands/dead-letters-replay.js')));

program
  .command('sql')
  .description('run a query on HiveServer2 and print its result')
  .argument('<query>')
  .option('--json', 'print one JSON object for each row')
  .action(lazily(() => import('./commands/sql.js')));

program
  .command('tail')
  .description("print a topic's last records, decoded, as JSON lines")
  .argument('<topic>')
  .option('-n, --records <count>', 'how many of each partition', wholeNumber, 20)
  .option('--from-beginning', 'print all that the topic holds')
  .option('-f, --follow', 'go on printing new records')
  .action(lazily(() => import('./commands/tail.js')));

const culvert = withCulvertFlags(program.command('culvert'))
  .description('load a transactional table with made-up rows, and report the rate')
  .action(lazily(() => import('./commands/culvert.js')));

for (const [name, description] of Object.entries(SQOOP_TOOLS)) {
  program.command(name).description(`${description}, with Sqoop's flags`).helpOption(false);
}

program.command('version', { hidden: true }).action(() => console.log(version));

withExtractDdlFlags(program.command('extract-ddl'))
  .description("write a script that makes a Hive database's tables and views again")
  .action(lazily(() => import('./commands/extract-ddl.js')));

program
  .command('stack')
  .description('start, stop or look at the local servers')
  .addArgument(new Argument('<action>').choices(['up', 'down', 'status']))
  .option('--wipe', 'with down: also delete their data')
  .action(lazily(() => import('./commands/stack.js')));

program
  .command('demo')
  .description('start the local servers, mirror a table while it changes, and print what Hive returns')
  .action(async () => (await import('@millrace/demo')).play(process.argv[1]));

export async function runCommand(argv: readonly string[]): Promise<void> {
  await program.parseAsync(withTwoDashes(culvert, argv));
}

export async function main(): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  // Node gives this status, and no message, when what is awaited can no longer happen.
  process.on('exit', () => {
    if (process.exitCode === 13)
      process.stderr.write(
        'millrace: Work was left waiting for ever. This is a fault in Millrace; please report it.\n',
      );
  });

  boundGarbage();
  try {
    const sqoop = sqoopArguments(process.argv);
    if (sqoop) await (await import('./sqoop/run.js')).runSqoop(sqoop);
    else await runCommand(process.argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      process.stderr.write(`millrace: ${describe(error)}\n`);
      process.exitCode = exitCodeFor(error);
    }
  } finally {
    await session?.close();
  }
}

function describe(error: unknown): string {
  if (error instanceof MillraceError) return `${error.message}\n${error.remedy}`;
  return error instanceof Error && error.stack ? error.stack : String(error);
}
