import type { Overview, Table } from './api.js';
import { type Child, h } from './dom.js';
import { flowView } from './flow.js';
import { counted } from './format.js';
import { badge, card, prose, stateBadge, stateOf, tableLink } from './parts.js';
import type { Place } from './place.js';
import { plotsView } from './plots.js';
import { tablesView } from './tables.js';

const MOST_TROUBLES = 4;

/** Why a table needs a person, if it does. One that waits or was paused does not. */
function troubleOf({ state, error, warning, verified }: Table): string | undefined {
  const problem = state === 'parked' ? error : warning;
  if (problem) return `${problem.message} ${problem.remedy}`;
  if (verified?.outcome !== 'differs') return undefined;
  return `The last verify found differences. ${verified.repair ? 'A repair was asked for.' : '`millrace verify --repair` mends them.'}`;
}

/** The pipeline in a few words. */
export function health({ sources, sinks, tables }: Overview): Element {
  const stopped = [...sources, ...sinks].filter(({ instances }) => instances === 0);
  const troubled = tables.filter(troubleOf).length;
  const held = tables.filter((table) => ['waiting', 'paused'].includes(stateOf(table))).length;
  if (stopped.length > 0)
    return badge('bad', `${stopped.length === 1 ? stopped[0].name : `${stopped.length} services`} stopped`);
  if (troubled > 0) return badge('bad', `${counted(troubled, 'table')} to look at`);
  if (held > 0) return badge('warn', `${counted(held, 'table')} held up`);
  return tables.length === 0 ? badge('plain', 'No tables yet') : badge('good', 'All flowing');
}

export function overviewView(overview: Overview, place: Place, pointer: number | undefined): Child {
  return [
    troubles(overview.tables),
    flowView(overview),
    plotsView(overview.plots, pointer),
    tablesView(overview, place),
  ];
}

function troubles(tables: readonly Table[]): Child {
  const troubled = tables.filter(troubleOf);
  if (troubled.length === 0) return null;
  const items = troubled
    .slice(0, MOST_TROUBLES)
    .map((table) =>
      h('li', null, h('div', null, tableLink(table), stateBadge(table)), h('p', null, prose(troubleOf(table) ?? ''))),
    );
  const rest = troubled.length - items.length;
  return card('Needs a person', rest > 0 && h('span.muted', null, `and ${rest} more`), h('ul.troubles', null, items));
}
