import type { Overview } from './api.js';
import { timeline } from './changes.js';
import { detailsView } from './details.js';
import { type Child, h, patch } from './dom.js';
import { Feed } from './feed.js';
import { clock, short, sum } from './format.js';
import { lettersView } from './letters.js';
import { health, overviewView } from './overview.js';
import { badge, card, problemNote } from './parts.js';
import { here, linkTo } from './place.js';

const VIEWS = { '': 'Overview', changes: 'Schema changes', letters: 'Dead letters' };

const [tabs, status, alert, main] = ['tabs', 'status', 'alert', 'main'].map(
  (id) => document.getElementById(id) as Element,
);
const dialog = document.querySelector('dialog') as HTMLDialogElement;
const feed = new Feed(render);
/** How far along a plot the mouse is. */
let pointer: number | undefined;

const loading = (): Element => h('p.loading', null, 'Reading from Kafka…');

function viewOf(overview: Overview): Child {
  const { changes, letters } = feed.data;
  const place = here();
  if (place.view === 'changes')
    return changes ? card(VIEWS.changes, null, timeline(changes, overview.time)) : loading();
  if (place.view === 'letters') return letters ? lettersView(letters, overview) : loading();
  return overviewView(overview, place, dialog.open ? undefined : pointer);
}

function render(): void {
  const { problem } = feed;
  const { overview } = feed.data;
  const { view, sink, topic } = here();
  const letters = sum(overview?.tables ?? [], ({ deadLetters }) => deadLetters);
  patch(
    tabs,
    Object.entries(VIEWS).map(([key, title]) =>
      h(
        'a',
        { href: linkTo({ view: key }), 'aria-current': key === view && 'page' },
        title,
        key === 'letters' && letters > 0 && h('b', null, short(letters)),
      ),
    ),
  );
  patch(
    status,
    overview && h('span.muted', null, `as of ${clock(overview.time)}`),
    problem ? badge('bad', 'No news') : overview && health(overview),
  );
  patch(alert, problem && problemNote(problem, 'bad'));
  main.classList.toggle('stale', problem !== undefined);
  patch(main, overview ? viewOf(overview) : !problem && loading());
  if (!topic || !overview) return dialog.close();
  const table = overview.tables.find((other) => other.topic === topic && (other.sink ?? '') === sink);
  patch(dialog, h('div.details', null, detailsView(table, feed.table, overview.time, pointer)));
  if (!dialog.open) dialog.showModal();
}

addEventListener('hashchange', ({ oldURL }) => {
  render();
  const [before, now] = [new URLSearchParams(new URL(oldURL).hash.slice(1)), here()];
  // The flow's links search the list, which may be out of sight.
  if ((before.get('search') ?? '') !== now.search) main.querySelector('tbody tr')?.scrollIntoView({ block: 'nearest' });
  if ((['view', 'sink', 'topic'] as const).some((key) => (before.get(key) ?? '') !== now[key])) void feed.refresh();
});
document.addEventListener('visibilitychange', () => void feed.refresh());

main.addEventListener('input', ({ target }) => {
  history.replaceState(null, '', linkTo({ search: (target as HTMLInputElement).value, page: '' }));
  render();
});
addEventListener('keydown', (event) => {
  const search = main.querySelector('input');
  if (event.key !== '/' || !search || event.target === search || dialog.open) return;
  event.preventDefault();
  search.select();
});
addEventListener('pointermove', ({ target, clientX }) => {
  const box = (target as Element).closest('.plot svg')?.getBoundingClientRect();
  const before = pointer;
  pointer = box && Math.round(((clientX - box.left) / box.width) * 180) / 180;
  if (pointer !== before) render();
});

// A click on the dialog itself is one on its backdrop.
dialog.addEventListener(
  'click',
  ({ target }) => (target === dialog || target instanceof HTMLButtonElement) && dialog.close(),
);
dialog.addEventListener('close', () => {
  if (here().topic && !dialog.open) location.hash = linkTo({ sink: '', topic: '' });
});

render();
void feed.refresh();
