import type { SchemaChange } from './api.js';
import { h } from './dom.js';
import { badge, empty, problemNote, type Tone, when } from './parts.js';
import { linkTo } from './place.js';

const OUTCOMES: Readonly<Record<SchemaChange['outcome'], readonly [Tone, text?: string]>> = {
  applied: ['good'],
  held: ['warn'],
  refused: ['bad'],
  approved: ['busy', 'The changes that were held back may now be made.'],
  rebuilding: ['busy', 'A new table is being filled beside the old one.'],
  swapped: ['good', 'The rebuilt table has taken the place of the old one.'],
};

export function timeline(changes: readonly SchemaChange[], now: number): Element {
  if (changes.length === 0)
    return empty('No schema changes', 'Each table that is created, altered or rebuilt is listed here.');
  const entries = changes.map(({ sink, topic, table, time, outcome, ddl = [], problem }) => {
    const [tone, text] = OUTCOMES[outcome];
    return h(
      `li.${tone}`,
      null,
      h(
        'div.entry',
        null,
        h('a.name', { href: linkTo({ sink, topic }) }, table ?? topic),
        badge(tone, outcome),
        when(time, now),
      ),
      text && h('p.muted', null, text),
      ddl.length > 0 && h('pre', null, ddl.map((statement) => `${statement};`).join('\n')),
      problem && problemNote(problem, tone),
    );
  });
  return h('ol.timeline', null, entries);
}
