import { homedir } from 'node:os';
import { join } from 'node:path';
import { createLogger } from '@millrace/service/logger';
import { type Hive, parseCommand, runTool } from '@millrace/transfer';
import { hiveFromProperties } from '../hive-properties.js';
import { print } from '../output.js';
import { Session } from '../session.js';
import { openDatabase } from './databases.js';
import { askPassword } from './password.js';
import { progressWith } from './progress.js';

export async function runSqoop(args: readonly string[]): Promise<void> {
  const { tool, flags } = parseCommand(args);
  const configFile = flags.text('config') ?? configAfter(flags.given.rest);
  const session = new Session(() => configFile);
  const logger = flags.has('verbose') ? createLogger('debug') : session.logger;
  // A second signal ends the process at once.
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
  const stop = stopping.signal;
  const hive = async (properties: ReadonlyMap<string, string>): Promise<Hive> => {
    const config = hiveFromProperties(session.optionalConfig, properties);
    return { metastore: await session.metastore(config), server: await session.hiveServer(config) };
  };
  const host = {
    logger,
    stop,
    home: join(homedir(), '.sqoop', 'millrace'),
    openDatabase,
    mapperThread: { script: new URL('mapper.js', import.meta.url), data: { configFile } },
    files: (properties: ReadonlyMap<string, string>) => session.storage(properties),
    hive,
    askPassword: () => askPassword(stop),
    print,
    progress: progressWith(logger),
  };
  try {
    await runTool(host, tool, flags);
  } finally {
    await session.close();
  }
}

/** A job's `--` takes all that follows it. */
function configAfter(rest: readonly string[]): string | undefined {
  return rest.find((_, at) => rest[at - 1] === '-c' || rest[at - 1] === '--config');
}
