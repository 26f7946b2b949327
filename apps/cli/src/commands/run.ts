import { MillraceError } from '@millrace/core';
import { hostServices } from '@millrace/service';
import { type Need, SERVICE_NAMES, type ServiceName, SERVICES } from '../services.js';
import type { Session } from '../session.js';

export default async function run(
  { config, logger }: Session,
  named: ServiceName[],
  { once = false }: { once?: boolean },
): Promise<void> {
  const isMet = ([section, type]: Need): boolean =>
    Object.values<{ type: string }>(config[section]).some((entry) => entry.type === (type ?? entry.type));
  const lackOf = (name: ServiceName): string | undefined => {
    const needs: readonly Need[] = SERVICES[name].needs;
    const [section, type] = needs.find((need) => !isMet(need)) ?? [];
    return section && `\`${section}\`${type && Object.keys(config[section]).length > 0 ? ` of type ${type}` : ''}`;
  };
  const hasWork = (name: ServiceName): boolean => lackOf(name) === undefined;
  if (once && named.includes('console')) {
    throw new MillraceError('bad-usage', 'The console runs until it is stopped.', 'Leave out `--once`, or `console`.');
  }
  const working = SERVICE_NAMES.filter((name) => name !== 'console' && hasWork(name));
  const usual: ServiceName[] = once || working.length === 0 ? working : [...working, 'console'];
  const names = named.length > 0 ? SERVICE_NAMES.filter((name) => named.includes(name)) : usual;
  const idle = names.find((name) => !hasWork(name));
  if (idle || names.length === 0) {
    const missing = idle ? `${lackOf(idle)}, so ${idle} has` : '`sources` and no `sinks`, so there is';
    throw new MillraceError('bad-config', `The config has no ${missing} nothing to do.`, 'The README has an example.');
  }
  const apps = await Promise.all(names.map(async (name) => (await SERVICES[name].load()).app));
  const { interrupted, parked } = await hostServices(apps, { config, logger, once });
  if (!once) return;
  for (const { message, remedy } of parked) process.stderr.write(`millrace: left parked: ${message}\n${remedy}\n`);
  if (interrupted || parked.length > 0) process.exitCode = 1;
}
