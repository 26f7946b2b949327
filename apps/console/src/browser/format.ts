const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const MOMENT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

export const UNKNOWN = '–';

export const whole = (value: number | null): string => (value === null ? UNKNOWN : WHOLE.format(value));
export const short = (value: number | null): string =>
  value === null ? UNKNOWN : SHORT.format(Math.round(value * 10) / 10);
export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

export const clock = (time: number): string => CLOCK.format(time);
export const moment = (time: number): string => MOMENT.format(time);

const UNITS = [
  [86_400, 'd'],
  [3600, 'h'],
  [60, 'min'],
] as const;

export function duration(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const [size, unit] = UNITS.find(([size]) => seconds >= size * 2) ?? [1, 's'];
  const amount = seconds / size;
  return `${amount < 10 ? Math.round(amount * 10) / 10 : Math.round(amount)} ${unit}`;
}

export const ago = (time: number, now: number): string => `${duration(Math.round(Math.max(0, now - time) / 1000))} ago`;

export const sum = <T>(items: readonly T[], of: (item: T) => number | null): number =>
  items.reduce((total, item) => total + (of(item) ?? 0), 0);
