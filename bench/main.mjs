import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, MillraceError } from '@millrace/core';
import { stackDown, stackStatus, stackUp } from '@millrace/stack';
import { captureJobs } from './capture/jobs.mjs';
import { ddlJob } from './ddl/jobs.mjs';
import { ingestJobs } from './ingest/jobs.mjs';
import { logJobs } from './logs/jobs.mjs';
import { sinkJobs } from './logs/sink-jobs.mjs';
import { mirrorJob } from './mirror/jobs.mjs';
import { pipelineJobs } from './pipeline/jobs.mjs';
import { logger, printResults } from './report.mjs';
import { parseJob } from './text/jobs.mjs';
import { transferJobs } from './transfer/jobs.mjs';

/**
 * A job is `{ name, about, rows, byDefault, servers, contenders, run }`. `run({ rows, contenders, folder })` measures
 * each contender on the same input, throws if an output is wrong, and returns each one's figures with its `name`.
 */
const JOBS = [
  ...pipelineJobs,
  ...captureJobs,
  ...ingestJobs,
  mirrorJob,
  ...logJobs,
  ...sinkJobs,
  parseJob,
  ddlJob,
  ...transferJobs,
];

const USAGE = `Usage: npm run bench -- [JOB...] [--rows COUNT] [--only CONTENDER]...

Jobs (* runs by default):
${JOBS.map((job) => `  ${job.byDefault ? '*' : ' '} ${job.name.padEnd(14)} ${job.about}; ${job.rows} rows`).join('\n')}

Contenders: ${[...new Set(JOBS.flatMap((job) => job.contenders.map(({ name }) => name)))].join(', ')}`;

function named(items, name) {
  const item = items.find((it) => it.name === name);
  if (!item) throw new Error(`Nothing here is called "${name}".`);
  return item;
}

/** The jobs to run, with the rows and contenders that were asked for. Nothing if help was. */
function chosenJobs() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rows: { type: 'string' }, only: { type: 'string', multiple: true }, help: { type: 'boolean' } },
  });
  if (values.help) return undefined;
  if (values.rows !== undefined && !/^[1-9]\d*0000$/.test(values.rows)) {
    throw new Error('--rows takes a multiple of 10000.');
  }
  const jobs = positionals.length > 0 ? positionals.map((it) => named(JOBS, it)) : JOBS.filter((it) => it.byDefault);
  return jobs.map((job) => ({
    ...job,
    rows: Number(values.rows ?? job.rows),
    contenders: values.only?.map((name) => named(job.contenders, name)) ?? job.contenders,
  }));
}

async function runJobs(jobs) {
  const wasDown = (await stackStatus()).servers.filter(({ state }) => state === 'down').map(({ name }) => name);
  const folder = await mkdtemp(join(tmpdir(), 'millrace-bench-'));
  const results = [];
  try {
    await stackUp(logger, { servers: jobs.flatMap((job) => job.servers) });
    for (const job of jobs) results.push({ job, figures: await job.run({ ...job, folder: join(folder, job.name) }) });
    // After a failure the folder stays, for its logs.
    await rm(folder, { recursive: true });
  } finally {
    if (results.length > 0) {
      console.log(`\n${cpus().length} x ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[1].toFixed(1)}`);
      printResults(results);
    }
    if (wasDown.length > 0) await stackDown({ servers: wasDown });
  }
}

let jobs;
try {
  jobs = chosenJobs();
} catch (error) {
  console.error(`${messageOf(error)}\n\n${USAGE}`);
  process.exit(2);
}
try {
  if (jobs) await runJobs(jobs);
  else console.log(USAGE);
} catch (error) {
  console.error(error instanceof MillraceError ? `${error.message} ${error.remedy}` : error);
  process.exitCode = 1;
}
