import { join } from 'node:path';
import { StoredFormat } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { z } from 'zod';
import type { Host } from '../context.js';
import { Stage } from '../files/stage.js';
import { badUsage, Flags } from '../flags/flags.js';
import { parseFlags } from '../flags/parse.js';
import { isTool, type ToolName } from '../flags/table.js';
import type { Bookmark } from '../import/destination.js';
import { Shelf } from './shelf.js';

const texts = z.record(z.string(), z.string().optional());
const schema = z.object({
  tool: z.custom<ToolName>((name) => typeof name === 'string' && isTool(name)),
  values: texts,
  properties: texts,
  rest: z.array(z.string()).readonly(),
  /** An import was committing this last value, and its outcome was not seen. */
  pending: z.object({ lastValue: z.string(), stage: z.string().optional() }).optional(),
});
type Job = z.output<typeof schema>;

export const jobFormat = new StoredFormat('A saved job', 1, schema);
const RECORD_PASSWORD = 'sqoop.metastore.client.record.password';
const NO_PASSWORD = { password: undefined, P: undefined, 'password-file': undefined };

export type RunTool = (host: Host, tool: ToolName, flags: Flags, bookmark?: Bookmark) => Promise<void>;

export async function runJob(host: Host, flags: Flags, run: RunTool): Promise<void> {
  const actions = ['create', 'exec', 'show', 'delete', 'list'] as const;
  flags.exclusive(...actions);
  const action = actions.find((name) => flags.has(name));
  if (!action) throw badUsage('job has nothing to do.', 'Add --create, --exec, --show, --delete or --list.');
  const jobs = new Shelf(join(host.home, 'jobs'), jobFormat);
  if (action === 'list') return host.print(['Available jobs:', ...jobs.names().map((name) => `  ${name}`)]);
  const name = flags.required(action);
  const unlock = action === 'show' ? undefined : jobs.lock(name);
  try {
    const job = jobs.get(name);
    if (action === 'create' && !job) return jobs.put(name, newJob(host, flags));
    if (!job) throw new MillraceError('missing-prerequisite', `There is no job ${name}.`, 'job --list shows them.');
    if (action === 'create') throw new MillraceError('request-refused', `The job ${name} exists.`, 'Delete it first.');
    if (action === 'show') return await host.print(shown(name, job));
    if (action === 'delete') return jobs.delete(name);
    await execute(host, job, flags, (changed) => jobs.put(name, changed), run);
  } finally {
    unlock?.();
  }
}

function newJob({ logger }: Host, outer: Flags): Job {
  const [tool = '', ...args] = outer.given.rest;
  if (!isTool(tool) || tool === 'job') {
    throw badUsage('No tool follows --.', 'Write: job --create NAME -- import ..., with a space after the --.');
  }
  let flags = parseFlags(tool, args).with({ config: undefined });
  if (tool !== 'merge') flags.required('connect');
  if (flags.has('password') && !outer.isOn(RECORD_PASSWORD) && !flags.isOn(RECORD_PASSWORD)) {
    const remedy = `Use --password-file, or -D${RECORD_PASSWORD}=true.`;
    logger.warn({ remedy }, 'The password is not saved, so each run will ask for it.');
    flags = flags.with({ password: undefined, P: '' });
  }
  return { tool, ...flags.given, properties: { ...outer.given.properties, ...flags.given.properties } };
}

async function execute(host: Host, saved: Job, outer: Flags, save: (job: Job) => void, run: RunTool): Promise<void> {
  const overrides = parseFlags(saved.tool, outer.given.rest).given;
  const properties = { ...saved.properties, ...outer.given.properties, ...overrides.properties };
  let job = saved;
  const bookmark: Bookmark = {
    committing: (lastValue, receipt) => save((job = { ...job, pending: { lastValue, ...receipt } })),
    settled(committed) {
      const { pending, values } = job;
      if (!pending) return;
      const lastValue = committed ? pending.lastValue : values['last-value'];
      save((job = { ...job, pending: undefined, values: { ...values, 'last-value': lastValue } }));
      if (committed) host.logger.info({ lastValue }, `The job goes on from --last-value ${lastValue}`);
    },
  };
  const { pending } = job;
  if (pending?.stage) {
    const files = await host.files(new Flags({ ...job, properties }).properties);
    bookmark.settled(await Stage.wasPublished(files, pending.stage));
  } else if (pending) {
    const chosen = overrides.values['last-value'];
    if (chosen === undefined) throw undecided(pending.lastValue, job.values['last-value']);
    save((job = { ...job, pending: undefined, values: { ...job.values, 'last-value': chosen } }));
  }
  const hasPassword = Object.keys(NO_PASSWORD).some((name) => name in overrides.values);
  const values = { ...job.values, ...(hasPassword && NO_PASSWORD), ...overrides.values };
  const rest = overrides.rest.length > 0 ? overrides.rest : job.rest;
  await run(host, job.tool, new Flags({ values, properties, rest }), bookmark);
}

function undecided(next: string, last = '0'): MillraceError {
  return new MillraceError(
    'request-refused',
    'The last run ended while Hive was taking its rows, and it is not known whether Hive kept them.',
    `Look at the table. Then run the job with -- --last-value '${next}' if they are there, or '${last}' if not.`,
  );
}

/** Sqoop's own name for the last value is kept, since scripts look for it. */
function shown(name: string, { tool, values, properties, rest }: Job): string[] {
  const line = ([key, value]: [string, string | undefined]): string => {
    const secret = /password$|secret|token|\.key(\.|$)|\.sas\./i.test(key) && key !== RECORD_PASSWORD;
    const safe = secret ? '****' : value?.replace(/(password=)(\{.*\}|[^&;]*)|(\/\/[^/:]*:).*(?=@)/gi, '$1$3****');
    return `${key === 'last-value' ? 'incremental.last.value' : key} = ${safe || 'true'}`;
  };
  const options = [...Object.entries(values), ...Object.entries(properties)].filter(([, value]) => value !== undefined);
  const after = rest.length > 0 ? [`-- ${rest.join(' ')}`] : [];
  return [`Job: ${name}`, `Tool: ${tool}`, 'Options:', '-'.repeat(28), ...options.map(line), ...after];
}
