/** Draws the ratios of docs/performance.md, so that each figure is written once. */
const [WIDTH, LEFT, RIGHT, TOP, ROW] = [720, 130, 50, 44, 17];
const TICKS = [1, 2, 3, 4, 6, 10, 20];
const [MET, MISSED, INK] = ['#2f7d6d', '#c8552b', '#24292f'];

const xOf = (ratio) => Math.round(LEFT + (Math.log(ratio) / Math.log(TICKS.at(-1))) * (WIDTH - LEFT - RIGHT));
const text = (x, y, content, attributes = '') => `<text x="${x}" y="${y}"${attributes}>${content}</text>`;

/** Each section's heading, then each of its table's rows that has a ratio and a target. */
function linesOf(markdown) {
  return markdown.split(/^## /m).flatMap((section) => {
    const rows = [...section.matchAll(/^\| `([\w-]+)`.*\| \**([\d.]+)x\** \| ([\d.]+)x \|$/gm)];
    const bars = rows.map(([, job, ratio, target]) => ({ job, ratio: Number(ratio), target: Number(target) }));
    return bars.length > 0 ? [{ heading: section.split('\n')[0] }, ...bars] : [];
  });
}

function drawn({ heading, job, ratio, target }, index) {
  const y = TOP + (index + 1) * ROW;
  if (heading) return text(8, y, heading, ' font-weight="bold"');
  return [
    text(LEFT - 8, y, job, ' text-anchor="end"'),
    `<rect x="${LEFT}" y="${y - 10}" width="${xOf(ratio) - LEFT}" height="12" fill="${ratio < target ? MISSED : MET}"/>`,
    `<path d="M${xOf(target)} ${y - 12}v16" stroke="${INK}" stroke-width="2"/>`,
    text(xOf(Math.max(ratio, target)) + 6, y, `${ratio.toFixed(1)}x`),
  ].join('');
}

export function chartOf(markdown) {
  const lines = linesOf(markdown);
  const height = TOP + (lines.length + 1) * ROW;
  const ticks = TICKS.map(
    (tick) =>
      `<path d="M${xOf(tick)} ${TOP}V${height - 6}" stroke="#e2e5e9"/>` +
      text(xOf(tick), TOP - 5, `${tick}x`, ' text-anchor="middle"'),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="${INK}">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(8, 18, "Millrace's rate over its peer's, on a log scale. A black mark is the target, and orange a miss."),
    ...ticks,
    ...lines.map(drawn),
    '</svg>\n',
  ].join('\n');
}
