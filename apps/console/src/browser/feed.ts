import type { Api, Problem } from './api.js';
import { here } from './place.js';

const REFRESH_MS = 2000;
const PATIENCE_MS = 60_000;

const NO_ANSWER: Problem = {
  code: 'unreachable',
  message: 'The console does not answer.',
  remedy: 'See that `millrace run` is running. This page goes on trying.',
};

class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

async function get<Name extends keyof Api>(name: Name, query = ''): Promise<Api[Name]> {
  const response = await fetch(`api/${name}?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const body: unknown = await response.json();
  if (response.ok) return body as Api[Name];
  throw new Refusal((body as Partial<Problem>).remedy ? (body as Problem) : NO_ANSWER);
}

const tableQuery = (): string => new URLSearchParams({ sink: here().sink, topic: here().topic }).toString();

/** Keeps what the present view needs up to date, for as long as the page can be seen. */
export class Feed {
  readonly data: { -readonly [Name in Exclude<keyof Api, 'table'>]?: Api[Name] } = {};
  problem: Problem | undefined;
  private details: { readonly query: string; readonly table: Api['table'] } | undefined;
  private timer: number | undefined;
  private round = 0;

  constructor(private readonly onNews: () => void) {}

  /** Of the table that is open. */
  get table(): Api['table'] | undefined {
    return this.details?.query === tableQuery() ? this.details.table : undefined;
  }

  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    if (document.hidden && this.data.overview) return;
    const round = ++this.round;
    const problem = await this.load().catch((error: unknown) => (error instanceof Refusal ? error.problem : NO_ANSWER));
    if (round !== this.round) return;
    this.problem = problem;
    this.timer = setTimeout(() => void this.refresh(), REFRESH_MS);
    this.onNews();
  }

  private async load(): Promise<undefined> {
    const { data } = this;
    const [{ view, topic }, query] = [here(), tableQuery()];
    await Promise.all([
      get('overview').then((overview) => (data.overview = overview)),
      view === 'changes' && get('changes').then((changes) => (data.changes = changes)),
      view === 'letters' && get('letters').then((letters) => (data.letters = letters)),
      topic && get('table', query).then((table) => (this.details = { query, table })),
    ]);
  }
}
