import type { Overview, Table } from './api.js';
import { type Child, h } from './dom.js';
import { counted, duration, short, whole } from './format.js';
import { card, copyProgress, empty, nameOf, STATE_ORDER, stateBadge, stateOf, tableLink, verdict } from './parts.js';
import { linkTo, type Place } from './place.js';

/** Only one page is ever in the document, so thousands of tables cost no more than this many. */
const PAGE_ROWS = 50;
const COLLATOR = new Intl.Collator('en', { numeric: true });
const VERDICT_ORDER = ['differs', 'not-compared', 'equal', 'skipped', undefined];

interface Column {
  readonly key: string;
  readonly title: string;
  /** Its classes: `number` aligns right, and a narrow window drops what is `wide` or `wider`. */
  readonly look: string;
  /** What a first click puts on top comes first. */
  readonly compare: (a: Table, b: Table) => number;
  readonly cell: (table: Table, now: number) => Child;
}

const ranked = (rank: (table: Table) => number) => (a: Table, b: Table) => rank(a) - rank(b);

function figure(key: string, title: string, look: string, of: (table: Table) => number | null, format = whole): Column {
  return {
    key,
    title,
    look: `.number${look}`,
    compare: ranked((table) => -(of(table) ?? -1)),
    cell: (table) => h(of(table) ? 'span' : 'span.muted', null, format(of(table))),
  };
}

const COLUMNS: readonly Column[] = [
  {
    key: 'name',
    title: 'Table',
    look: '',
    compare: (a, b) => COLLATOR.compare(nameOf(a), nameOf(b)),
    cell: (table) => [
      tableLink(table),
      h('small', null, table.sourceTable ?? table.topic, table.sink && ` → ${table.sink}`),
    ],
  },
  {
    key: 'state',
    title: 'State',
    look: '',
    compare: ranked((table) => STATE_ORDER.indexOf(stateOf(table)) * 2 - (table.warning ? 1 : 0)),
    cell: (table) => h('div.state', null, stateBadge(table), table.copy && copyProgress(table.copy)),
  },
  figure('freshness', 'Freshness', '', (table) => table.freshnessSeconds, duration),
  figure('lag', 'Lag', '.wide', (table) => table.lag),
  figure('rate', 'Records/s', '.wide', (table) => table.rate, short),
  figure('rows', 'Rows', '.wider', (table) => table.rows),
  figure('letters', 'Dead letters', '.wider', (table) => table.deadLetters),
  {
    key: 'verified',
    title: 'Last verify',
    look: '.wider',
    compare: ranked((table) => VERDICT_ORDER.indexOf(table.verified?.outcome)),
    cell: (table, now) => verdict(table.verified, now),
  },
];

export function tablesView({ tables, time }: Overview, place: Place): Element {
  const words = place.search.toLowerCase().split(/\s+/);
  const found = tables.filter(({ table, sourceTable, topic, sink }) => {
    const names = [table, sourceTable, topic, sink].join('\n').toLowerCase();
    return words.every((word) => names.includes(word));
  });
  const sorting = COLUMNS.find(({ key }) => key === place.sort.replace(/^-/, '')) ?? COLUMNS[1];
  const sign = place.sort.startsWith('-') ? -1 : 1;
  const chosen = found.filter((table) => !place.state || stateOf(table) === place.state);
  chosen.sort((a, b) => sign * sorting.compare(a, b));
  const pages = Math.ceil(chosen.length / PAGE_ROWS);
  const page = Math.max(1, Math.min(Math.floor(Number(place.page)) || 1, pages));
  const rows = chosen.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS).map((table) =>
    h(
      'tr',
      null,
      COLUMNS.map(({ look, cell }) => h(`td${look}`, null, cell(table, time))),
    ),
  );
  const headings = COLUMNS.map((column) => heading(column, column === sorting ? sign : 0));
  const search = h('input', {
    type: 'search',
    value: place.search,
    placeholder: 'Search  /',
    'aria-label': 'Search tables',
  });
  return card(
    'Tables',
    [filters(found, place), search],
    rows.length > 0
      ? h('table', null, h('thead', null, h('tr', null, headings)), h('tbody', null, rows))
      : tables.length > 0
        ? empty('No table matches', 'Try fewer words, or another state.')
        : empty('No tables yet', 'They appear here once `millrace run` has found them.'),
    pages > 1 && pager(page, pages, chosen.length),
  );
}

function heading({ key, title, look }: Column, sign: number): Element {
  const order = sign > 0 === look.includes('number') ? 'descending' : 'ascending';
  const href = linkTo({ sort: sign > 0 ? `-${key}` : key, page: '' });
  return h(`th${look}`, { scope: 'col', 'aria-sort': sign !== 0 && order }, h('a', { href }, title));
}

function filters(tables: readonly Table[], place: Place): Element {
  const chips = ['', ...STATE_ORDER].map((state) => {
    const count = state ? tables.filter((table) => stateOf(table) === state).length : tables.length;
    const attributes = { href: linkTo({ state, page: '' }), 'aria-current': state === place.state };
    return (
      (count > 0 || !state || state === place.state) &&
      h('a', attributes, state || 'all', ' ', h('b', null, whole(count)))
    );
  });
  return h('nav.chips', { 'aria-label': 'States' }, chips);
}

function pager(page: number, pages: number, count: number): Element {
  const step = (title: string, to: number): Element =>
    h('a.button', { href: to >= 1 && to <= pages && linkTo({ page: String(to) }) }, title);
  const text = h('span.muted', null, `Page ${page} of ${pages} · ${counted(count, 'table')}`);
  return h('nav.pager', { 'aria-label': 'Pages' }, text, step('Previous', page - 1), step('Next', page + 1));
}
