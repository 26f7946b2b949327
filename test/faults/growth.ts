/**
 * Whether a measure rises by more than `slack` from the second fifth of a run to the last. The first is for warming
 * up. It compares the lowest values, since compactions and collections make a saw's teeth, and a leak lifts the floor.
 */
export function growthIn(values, slack) {
  const fifth = (index) => values.slice(Math.floor((index * values.length) / 5), ((index + 1) * values.length) / 5);
  const floors = [1, 2, 3, 4].map((index) => Math.min(...fifth(index)));
  const text = `${floors.map((floor) => floor.toFixed(1).padStart(7)).join('')}   peak ${Math.max(...values).toFixed(1)}`;
  return { grows: floors[3] - floors[0] > slack, text };
}
