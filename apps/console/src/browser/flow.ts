import type { End, Overview, Table } from './api.js';
import { h } from './dom.js';
import { counted, duration, short, sum } from './format.js';
import { card, STATE_ORDER, stateOf, STATES, type Tone } from './parts.js';
import { linkTo } from './place.js';

const MOST_GROUPS = 5;
const KINDS: Readonly<Record<string, string>> = {
  mysql: 'MySQL',
  log: 'Log files',
  acid: 'Hive ACID',
  hdfs: 'Hive files',
};

interface Stop {
  readonly title: string;
  readonly detail: string;
  readonly figure: string;
  readonly tone: Tone;
  /** What finds its tables in the list. */
  readonly search: string;
  readonly tables: readonly Table[];
}

export function flowView({ sources, sinks, tables }: Overview): Element {
  const from: Stop[] = sources.map((source) => {
    const own = tables.filter((table) => table.source === source.name);
    const figure = source.lagSeconds === null ? '' : `${duration(source.lagSeconds)} behind`;
    return { ...endOf(source, own), detail: `${KINDS[source.type]} · ${running(source)}`, figure };
  });
  const foreign = tables.filter((table) => !sources.some(({ name }) => name === table.source));
  if (foreign.length > 0) {
    const detail = counted(topicCount(foreign), 'topic');
    from.push({ title: 'Other producers', detail, figure: '', tone: 'plain', search: '', tables: foreign });
  }
  const to: Stop[] = sinks.map((sink) => {
    const own = tables.filter((table) => table.sink === sink.name);
    const detail = `${KINDS[sink.type]} · ${counted(own.length, 'table')} in ${sink.database} · ${running(sink)}`;
    return { ...endOf(sink, own), detail, figure: `${short(sum(own, ({ rate }) => rate))}/s` };
  });
  const groups = topicGroups(from.flatMap((stop) => stop.tables));
  const columns = [column('Sources', from), links(from, groups, isSent), column('Kafka topics', groups)];
  return card('Flow', null, h('div.flow', null, columns, links(groups, to, isWritten), column('Sinks', to)));
}

const isWritten = ({ rate, instances }: Table): boolean => rate > 0 && instances !== 0;
const isSent = ({ rate, copy, stopped }: Table): boolean =>
  (rate > 0 || copy !== null) && !stopped.some((service) => service.endsWith('-source'));
const running = ({ instances }: End): string => (instances === 0 ? 'stopped' : `${instances} running`);
const topicCount = (tables: readonly Table[]): number => new Set(tables.map(({ topic }) => topic)).size;

function endOf({ name, instances }: End, tables: readonly Table[]): Omit<Stop, 'detail' | 'figure'> {
  return { title: name, tone: instances === 0 ? 'bad' : 'good', search: name, tables };
}

/** Topics one by one if they are few; else by database, by source, or with the last ones lumped together. */
function topicGroups(tables: readonly Table[]): Stop[] {
  let groups: [prefix: string, tables: Table[]][] = [];
  for (const depth of [Infinity, 2, 1]) {
    const byPrefix = new Map<string, Table[]>();
    for (const table of tables) {
      const prefix = table.topic.split('.').slice(0, depth).join('.');
      if (!byPrefix.get(prefix)?.push(table)) byPrefix.set(prefix, [table]);
    }
    groups = [...byPrefix];
    if (groups.length <= MOST_GROUPS) break;
  }
  if (groups.length > MOST_GROUPS) groups.push(['', groups.splice(MOST_GROUPS - 1).flatMap(([, own]) => own)]);
  return groups.map(([prefix, own]) => {
    const count = topicCount(own);
    const states = new Set(own.map(stateOf));
    const gravest = STATE_ORDER.find((state) => states.has(state)) ?? 'streaming';
    const inState = own.filter((table) => stateOf(table) === gravest).length;
    return {
      title: count === 1 ? own[0].topic : prefix ? `${prefix}.*` : 'Others',
      detail: `${count === 1 ? '' : `${counted(count, 'topic')} · `}${inState < own.length ? `${inState} ` : ''}${gravest}`,
      figure: own.some(({ lag }) => lag !== null) ? `lag ${short(sum(own, ({ lag }) => lag))}` : '',
      tone: STATES[gravest],
      search: prefix,
      tables: own,
    };
  });
}

function column(title: string, stops: readonly Stop[]): Element {
  const items = stops.map(({ title, detail, figure, tone, search }) =>
    h(
      'li',
      null,
      h(
        `a.stop.${tone}`,
        { href: linkTo({ search, state: '', page: '' }), title: `${title}: ${detail}` },
        h('strong', null, title),
        h('span', null, figure),
        h('small', null, detail),
      ),
    ),
  );
  return h(
    'div.column',
    null,
    h('h3', null, title),
    h('ul', null, items.length > 0 ? items : h('li', null, h('p.vacant', null, 'None'))),
  );
}

/** The stops of a column share its height evenly, so their places need no measuring. */
function links(from: readonly Stop[], to: readonly Stop[], flows: (table: Table) => boolean): Element {
  const middle = (index: number, { length }: readonly Stop[]): number => ((index + 0.5) / length) * 100;
  const paths = from.flatMap((start, i) => {
    const carried = new Set(start.tables);
    return to.flatMap((end, j) => {
      const shared = end.tables.filter((table) => carried.has(table));
      if (shared.length === 0) return [];
      const [a, b] = [middle(i, from), middle(j, to)];
      const d = `M0 ${a}C50 ${a} 50 ${b} 100 ${b}`;
      return [h('path.bed', { d }), shared.some(flows) && h('path.water', { d })];
    });
  });
  return h(
    'div.links',
    null,
    h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true }, paths),
  );
}
