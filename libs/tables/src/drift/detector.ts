import { type Config, sinksOfType } from '@millrace/config';
import type { StatusBoard, Topics } from '@millrace/contracts';
import { actionFor, MillraceError, pause, type Problem, problemOf, Turns } from '@millrace/core';
import { retrying } from '@millrace/pipeline';
import { recordChange } from '../change-log.js';
import type { Warehouse } from '../context.js';
import { type RouteJob, RouteWorkers } from '../route-workers.js';
import { fullName } from '../routes.js';
import { TopicSchemas } from '../topic-schemas.js';
import { dropExpiredTables } from './expiry.js';
import type { RoutePlan } from './plan.js';
import { reconcile } from './reconcile.js';

/** For other teams' schemas, which come with no notice. A sink that waits for one wakes the detector sooner. */
const RECHECK_MS = 30_000;
const EXPIRY_CHECK_MS = 3_600_000;
const CONCURRENT_TABLES = 8;

export interface DetectorContext extends Warehouse {
  readonly sinks: Config['sinks'];
  readonly topics: Topics;
  readonly board: StatusBoard;
}

/** Reconciles each route's table with its topic's schemas: at start, on news, and on a timer. It reads no rows. */
export async function runDriftDetector(
  context: DetectorContext,
  control: Parameters<RouteWorkers['run']>[0],
): Promise<Problem[]> {
  const turns = new Turns(CONCURRENT_TABLES);
  const workers = new RouteWorkers({
    ...context,
    wakesOn: ({ role, problem }) => role === 'sink' && problem?.code === 'awaiting-detector',
    work: (job) => followRoute(context, turns, job),
  });
  const ended = new AbortController();
  const tidying = tidy(context, ended.signal);
  try {
    return await workers.run(control);
  } finally {
    ended.abort();
    await tidying;
  }
}

async function tidy(context: DetectorContext, stop: AbortSignal): Promise<void> {
  do {
    await dropExpiredTables(context, sinksOfType(context.sinks, 'acid')).catch((error: unknown) => {
      context.logger.warn({}, `Expired tables are left for the next round: ${problemOf(error).message}`);
    });
    await pause(EXPIRY_CHECK_MS, stop);
  } while (!stop.aborted);
}

/** A refusal parks nothing by itself: the sink parks the table if it meets a record of that schema. */
async function followRoute(
  context: DetectorContext,
  turns: Turns,
  { route, stop, bell, once }: RouteJob,
): Promise<undefined> {
  const logger = context.logger.child({ sink: route.sinkName, topic: route.topic });
  const schemas = new TopicSchemas(context.registry, route);
  const attempt = async (): Promise<RoutePlan | undefined> => {
    try {
      return stop.aborted ? undefined : await reconcile(context, route, schemas);
    } catch (error) {
      if (!(error instanceof MillraceError) || actionFor(error) === 'retry') throw error;
      return { tables: [], refusal: error };
    }
  };
  let reported: string | undefined;
  for (let plan; (plan = await retrying(() => turns.take(attempt), { logger, stop }));) {
    const problem = plan.refusal && problemOf(plan.refusal);
    const table = plan.name && fullName(plan.name);
    const ddl = plan.tables.flatMap((change) => change.ddl);
    const isNews = (problem?.message ?? '') !== reported;
    reported = problem?.message ?? '';
    if (ddl.length > 0) {
      logger.info({ ddl }, 'Changed a table.');
      await recordChange(context, route, { table, outcome: 'applied', ddl }, plan.tables[0].action);
    }
    if (problem && isNews) {
      logger.warn({ code: problem.code, remedy: problem.remedy }, problem.message);
      await recordChange(context, route, {
        table,
        outcome: problem.code === 'awaiting-approval' ? 'held' : 'refused',
        problem,
      });
    }
    if (ddl.length > 0 || isNews) {
      const state = problem ? 'parked' : 'streaming';
      context.board.report({ role: 'detector', name: route.sinkName, topic: route.topic, table, state, ddl, problem });
    }
    if (once) break;
    await bell.wait(RECHECK_MS * (0.5 + Math.random()), stop);
  }
  return undefined;
}
