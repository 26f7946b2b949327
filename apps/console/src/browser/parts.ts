/** The small pieces that several views share. */
import type { Problem, Table, Verification } from './api.js';
import { type Child, h } from './dom.js';
import { ago, moment, short, UNKNOWN } from './format.js';
import { linkTo } from './place.js';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'plain';

/** The gravest first. */
export const STATES = {
  parked: 'bad',
  stopped: 'bad',
  waiting: 'warn',
  paused: 'warn',
  copying: 'busy',
  dropped: 'plain',
  streaming: 'good',
} as const satisfies Record<string, Tone>;
export type State = keyof typeof STATES;
export const STATE_ORDER = Object.keys(STATES) as State[];

export const stateOf = ({ stopped, error, state }: Table): State => (stopped.length > 0 && !error ? 'stopped' : state);
export const nameOf = ({ table, sourceTable, topic }: Table): string => table ?? sourceTable ?? topic;

export const badge = (tone: Tone, text: string): Element => h(`span.badge.${tone}`, null, text);
export const stateBadge = (table: Table): Element => badge(STATES[stateOf(table)], stateOf(table));

export function tableLink(table: Table): Element {
  return h('a.name', { href: linkTo({ sink: table.sink ?? '', topic: table.topic }) }, nameOf(table));
}

export function card(title: string, aside: Child, ...body: Child[]): Element {
  return h('section.card', { 'aria-label': title }, h('header', null, h('h2', null, title), aside), body);
}

export function empty(title: string, text: string): Element {
  return h('div.empty', null, h('strong', null, title), h('p', null, prose(text)));
}

/** Messages put commands and settings in backticks. */
export function prose(text: string): Child {
  return text.split('`').map((part, index) => (index % 2 === 1 ? h('code', null, part) : part));
}

export function problemNote({ message, remedy }: Problem, tone: Tone): Element {
  return h(`div.note.${tone}`, null, h('p', null, prose(message)), h('p.muted', null, prose(remedy)));
}

export function when(time: number, now: number): Element {
  return h('time.muted', { title: moment(time) }, ago(time, now));
}

const VERDICTS = { equal: 'good', differs: 'bad', skipped: 'plain', 'not-compared': 'warn' } as const;

export function verdict(verified: Verification | null, now: number): Child {
  if (!verified) return h('span.muted', null, UNKNOWN);
  const { outcome, time } = verified;
  return [h(`span.ink.${VERDICTS[outcome]}`, null, outcome.replace('-', ' ')), ' ', when(time, now)];
}

/** The total is a guess, so the bar stops short of its end. */
export function copyProgress({ rows, expectedRows }: NonNullable<Table['copy']>): Element {
  const share = expectedRows && expectedRows > rows ? rows / expectedRows : undefined;
  const text = `${short(rows)}${share === undefined ? '' : ` of about ${short(expectedRows)}`} rows`;
  return h('span.copy', null, h('progress', { value: share, 'aria-label': 'Copied' }), h('small', null, text));
}
