import type { Plots } from './api.js';
import { h } from './dom.js';
import { clock, duration, short } from './format.js';

/** Scrapes leave gaps of some steps, which the line crosses. */
const BRIDGED_MS = 90_000;
const MINUTE_MS = 60_000;

interface Series {
  readonly key: 'rate' | 'lag' | 'freshness';
  readonly title: string;
  readonly format: (value: number | null) => string;
  readonly unit: string;
  /** The top of a scale that holds a value; its half is a round figure too. */
  readonly topFor: (value: number) => number;
}

const SERIES: readonly Series[] = [
  { key: 'rate', title: 'Rate', format: short, unit: 'records/s', topFor: roundedUp },
  { key: 'lag', title: 'Lag', format: short, unit: 'offsets unread', topFor: roundedUp },
  { key: 'freshness', title: 'Freshness', format: duration, unit: 'behind, at most', topFor: roundedUpTime },
];

/** `pointer` is how far along the plots the mouse is, from 0 to 1. */
export function plotsView(plots: Plots, pointer: number | undefined): Element {
  const { length } = plots.rate;
  const first = plots.rate.findIndex((rate, index) => Boolean(rate) || plots.lag[index] !== null);
  const knownMs = first < 0 ? 0 : (length - first) * plots.stepMs;
  // A young history fills the plot sooner if that shows less time.
  const spanMs = Math.max(2, Math.ceil(knownMs / MINUTE_MS)) * MINUTE_MS;
  return h(
    'div.plots',
    null,
    SERIES.map((series) => plot(series, plots, spanMs, pointer)),
  );
}

function plot(
  { key, title, format, unit, topFor }: Series,
  plots: Plots,
  spanMs: number,
  pointer: number | undefined,
): Element {
  const values = plots[key].slice(-spanMs / plots.stepMs);
  const last = values.length - 1;
  const points = values.flatMap((value, index) => (value === null ? [] : { index, value }));
  const top = topFor(Math.max(1, ...points.map(({ value }) => value)));
  const distance = (index: number): number => Math.abs(index - (pointer ?? 1) * last);
  const shown = points.toSorted((a, b) => distance(a.index) - distance(b.index)).at(0);
  const time = shown && plots.start + (plots[key].length - values.length + shown.index) * plots.stepMs;
  const x = (index: number): string => ((index / last) * 100).toFixed(2);
  const y = (value: number): string => (100 - (value / top) * 100).toFixed(2);
  const runs: (typeof points)[] = [];
  points.forEach((point, at) => {
    if (at === 0 || (point.index - points[at - 1].index) * plots.stepMs > BRIDGED_MS) runs.push([]);
    runs[runs.length - 1].push(point);
  });
  const lines = runs.map((run) => `M${run.map(({ index, value }) => `${x(index)} ${y(value)}`).join('L')}h0`);
  const areas = runs.map((run, at) => `${lines[at]}V100H${x(run[0].index)}Z`);
  const label = `${title} in the last ${duration(spanMs / 1000)}: now ${format(points.at(-1)?.value ?? null)} ${unit}`;
  return h(
    `figure.card.plot.${key}`,
    null,
    h(
      'figcaption',
      null,
      h('h2', null, title),
      h(
        'span',
        null,
        h('strong', null, format(shown?.value ?? null)),
        ' ',
        h('small', null, pointer !== undefined && time ? `at ${clock(time)}` : unit),
      ),
    ),
    h(
      'div.scale',
      { 'aria-hidden': true },
      [top, top / 2, 0].map((value) => h('small', null, value ? format(value) : '0')),
    ),
    h(
      'svg',
      { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
      h('path.grid', { d: 'M0 0H100M0 50H100M0 100H100' }),
      h('path.area', { d: areas.join('') }),
      h('path.line', { d: lines.join('') }),
      shown && pointer !== undefined && h('path.cursor', { d: `M${x(shown.index)} 0V100` }),
      shown && h('path.dot', { d: `M${x(shown.index)} ${y(shown.value)}h0` }),
    ),
    h(
      'div.times',
      { 'aria-hidden': true },
      h('small', null, `${duration(spanMs / 1000)} ago`),
      h('small', null, 'now'),
    ),
  );
}

function roundedUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

function roundedUpTime(seconds: number): number {
  const unit = [86_400, 3600, 60].find((size) => seconds > size * 2) ?? 1;
  return roundedUp(seconds / unit) * unit;
}
