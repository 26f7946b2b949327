import { type ColumnBatch, type ErrorCode, MillraceError } from '@millrace/core';
import { Mutator } from './mutator.js';
import { watch } from './watchdog.mjs';

const ROUNDS = Number(process.env.MILLRACE_TEST_ROUNDS ?? 1);
/** Runs this case alone, and shows its stack. */
const ONLY = process.env.MILLRACE_FUZZ_CASE;

const FATAL = { mostCpuMs: 20_000, mostBytes: 1536 << 20 };
/** Inputs have a few kilobytes. */
const MOST_CASE_BYTES = 96 << 20;
/** What the runtime says when a check of ours is missing. */
const STRAY_MESSAGE = /out of range\. It must be|outside buffer bounds|Cannot read properties|is not a function/;

export interface Target<Seed = unknown, Input = unknown> {
  readonly name: string;
  /** In the short run. */
  readonly cases: number;
  /** The codes with which it may refuse an input. */
  readonly refusals: readonly ErrorCode[];
  seeds(): readonly Seed[] | Promise<readonly Seed[]>;
  /** Changes a seed, and mends its lengths and checksums so that the change reaches the parser. */
  mutate(seed: Seed, mutator: Mutator): Input;
  /** It throws a plain error if what was read is unsound. */
  read(input: Input): unknown;
}

/** Fails with the first case of each kind of fault. */
export async function fuzz(target: Target) {
  const seeds = await target.seeds();
  const faults = new Map<string, number>();
  const counts = { read: 0, refused: 0 };
  const watchdog = watch(target.name, FATAL);
  // Stacks would take most of the time.
  const { stackTraceLimit } = Error;
  if (!ONLY) Error.stackTraceLimit = 0;
  try {
    for (const seed of seeds) await target.read(target.mutate(seed, new Mutator(0, true)));
    for (const number of ONLY ? [Number(ONLY)] : Array(target.cases * ROUNDS).keys()) {
      watchdog.current[0] = number;
      const mutator = new Mutator(number);
      const outcome = await outcomeOf(target, target.mutate(mutator.pick(seeds), mutator));
      if (outcome in counts) counts[outcome]++;
      else if (!faults.has(outcome)) faults.set(outcome, number);
    }
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    await watchdog.stop();
  }
  if (faults.size > 0) throw new Error([...faults].map(([fault, number]) => `Case ${number}: ${fault}`).join('\n'));
  if (!ONLY && (counts.read === 0 || counts.refused < target.cases / 100)) {
    throw new Error(`The changes miss the parser: ${counts.read} inputs were read, and ${counts.refused} refused.`);
  }
  return counts;
}

async function outcomeOf(target: Target, input: unknown): Promise<string> {
  const before = process.memoryUsage().arrayBuffers;
  let outcome = 'read';
  try {
    if ((await target.read(input)) === REFUSED) outcome = 'refused';
  } catch (error) {
    if (ONLY) console.error(error);
    const isClear = error instanceof MillraceError && target.refusals.includes(error.code);
    const kind = `${error.name} ${error.code ?? ''}: ${error.message.slice(0, 200).replace(/-?\d+/g, 'N')}`;
    outcome = isClear && !STRAY_MESSAGE.test(error.message) ? 'refused' : kind;
  }
  return process.memoryUsage().arrayBuffers - before > MOST_CASE_BYTES ? 'a huge allocation' : outcome;
}

/** What `read` returns for a parser that sets bad records aside, and does not throw. */
export const REFUSED = Symbol('refused');

export function ensure(holds: boolean, what: string): void {
  if (!holds) throw new Error(`Unsound: ${what}.`);
}

/** Writers trust a batch: each value must lie within its column, after the one before. */
export function ensureSound({ columns, length }: ColumnBatch): void {
  for (const { valid, words, width, heap, children } of columns) {
    ensure(
      valid.length >= length && words.length >= (width > 0 ? width * length : length + 1),
      'a column is too short',
    );
    if (width > 0) continue;
    for (let row = 0; row < length; row++) ensure(words[row] <= words[row + 1], 'a value ends before it starts');
    ensure(words[length] <= (children ?? heap).length, 'a value lies outside its column');
    if (children) ensureSound(children);
  }
}
