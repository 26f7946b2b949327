import type { Api, Table, Verification } from './api.js';
import { timeline } from './changes.js';
import { type Child, h } from './dom.js';
import { duration, UNKNOWN, whole } from './format.js';
import { card, copyProgress, empty, nameOf, problemNote, stateBadge, STATES, verdict } from './parts.js';
import { plotsView } from './plots.js';

const DIFFERENCES = ['changed', 'missing', 'extra', 'doubled'] as const;

/** The inside of the dialog for one table. */
export function detailsView(
  table: Table | undefined,
  more: Api['table'] | undefined,
  now: number,
  pointer?: number,
): Child {
  const close = h('button.button', { type: 'button' }, 'Close');
  if (!table)
    return [
      h('header', null, h('h1', { id: 'title' }, 'Table'), close),
      empty('No such table', 'This pipeline does not have it.'),
    ];
  const { error, warning, stopped, copy, verified } = table;
  return [
    h('header', null, h('h1', { id: 'title' }, nameOf(table)), stateBadge(table), close),
    stopped.length > 0 &&
      problemNote(
        { code: '', message: `No ${stopped.join(' and no ')} runs.`, remedy: '`millrace run` starts it.' },
        'bad',
      ),
    error && problemNote(error, STATES[table.state]),
    warning && problemNote(warning, 'warn'),
    facts([
      [
        'Source',
        table.source ? `${table.source}${table.sourceTable ? ` · ${table.sourceTable}` : ''}` : 'Another producer',
      ],
      ['Topic', table.topic],
      ['Sink', table.sink ? `${table.sink} · ${table.instances ?? 0} reading` : UNKNOWN],
      ['Rows', whole(table.rows)],
      ['Dead letters', whole(table.deadLetters)],
      ['Values nulled', whole(table.unheldValues)],
      ['Retention left', duration(table.retentionLeftSeconds)],
      ['Copy', copy ? copyProgress(copy) : UNKNOWN],
      ['Last verify', [verdict(verified, now), verified && h('small', null, findings(verified))]],
    ]),
    more && [plotsView(more.plots, pointer), card('Schema changes', null, timeline(more.changes, now))],
  ];
}

function facts(pairs: readonly (readonly [string, Child])[]): Element {
  return h(
    'dl.card.facts',
    null,
    pairs.map(([title, value]) => h('div', null, h('dt', null, title), h('dd', null, value))),
  );
}

function findings({ counts, repair, problem }: Verification): string {
  if (!counts) return problem?.message ?? '';
  const differences = DIFFERENCES.filter((kind) => counts[kind] > 0).map((kind) => `${whole(counts[kind])} ${kind}`);
  return [`${whole(counts.rows)} rows`, ...differences, ...(repair ? ['repair asked'] : [])].join(', ');
}
