const LEAST_SPACING_MS = 1000;
/** After a look comes a rest of so many times its length, so that viewers cannot keep Kafka or this process busy. */
const REST_PER_WORK = 4;
const LONGEST_SPACING_MS = 10_000;

/** Gives all who ask at about one time the same answer, or the same error. Looks never overlap. */
export function sharedLook<T>(look: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  let validUntil = Infinity;
  return () => {
    if (answer && performance.now() < validUntil) return answer;
    const began = performance.now();
    validUntil = Infinity;
    return (answer = look().finally(() => {
      const now = performance.now();
      validUntil = now + Math.min(Math.max(LEAST_SPACING_MS, (now - began) * REST_PER_WORK), LONGEST_SPACING_MS);
    }));
  };
}
