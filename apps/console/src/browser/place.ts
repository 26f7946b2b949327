/** Where the viewer is lives in the URL's fragment, so every view is a link, and Back works. */

const KEYS = ['view', 'search', 'state', 'sort', 'page', 'sink', 'topic'] as const;

/** Empty where the usual holds. A `topic` opens that table's details. */
export type Place = Readonly<Record<(typeof KEYS)[number], string>>;

export function here(): Place {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, parameters.get(key) ?? ''])) as Place;
}

export function linkTo(change: Partial<Place>): string {
  const entries = Object.entries({ ...here(), ...change }).filter(([, value]) => value !== '');
  return `#${new URLSearchParams(entries).toString() || 'view='}`;
}
