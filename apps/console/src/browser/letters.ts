import type { DeadLetter, Overview } from './api.js';
import { h } from './dom.js';
import { badge, card, empty, prose, when } from './parts.js';

export function lettersView(letters: readonly DeadLetter[], { time, showsContents }: Overview): Element {
  const entries = letters.map(({ topic, owner, notice, origin, cause, contents, ...letter }) =>
    h(
      'li',
      null,
      h(
        'div.entry',
        null,
        h('span.name', null, topic),
        notice ? badge('warn', 'value nulled') : badge('bad', 'not read'),
        when(letter.time, time),
      ),
      h('p', null, prose(cause)),
      h('small', null, `${owner} · ${origin}`),
      contents && h('pre', null, contents),
    ),
  );
  const hint = showsContents
    ? 'The latest, with their contents'
    : 'The latest. Contents are hidden; `console.contents` shows them';
  return card(
    'Dead letters',
    h('span.muted', null, prose(hint)),
    entries.length > 0
      ? h('ul.letters', null, entries)
      : empty('No dead letters', 'A record that cannot be read is listed here, with its cause.'),
  );
}
