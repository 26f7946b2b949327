import { RecordList } from '@millrace/contracts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RecordSorter } from '../src/ingest/record-sorter.js';
import { TopicSchemas } from '../src/topic-schemas.js';

const NO_RECORD = '"string"';

/** Sorts one record whose schema the registry learns a second from now. Since no table holds it, finding it is a stop. */
async function sortedAtAge(ageMs: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const knownFrom = Date.now() + 1000;
  const registry = { byId: async () => (Date.now() >= knownFrom ? NO_RECORD : undefined), versions: async () => [] };
  const route = { sinkName: 'sink', topic: 'topic', sink: {} };
  const context = { route, topic: { name: 'topic' }, schemas: new TopicSchemas(registry, route) };
  const sorter = new RecordSorter(context, { owner: { mode: 'append' } });
  const list = RecordList.of([{ key: null, value: Buffer.of(0, 0, 0, 0, 9, 0) }]);
  list.setPlace(0, Date.now() - ageMs);
  const [stop] = await Promise.all([sorter.sort(list, 0), vi.runAllTimersAsync()]);
  return { stop: stop?.refusal.code, deadLetters: sorter.take(0).counts.deadLetters };
}

test('a new record waits for a registry that lags', async () => {
  expect(await sortedAtAge(100)).toEqual({ stop: 'unsupported', deadLetters: 0 });
});

test.each([60_000, -60_000])('a record of age %i ms with an unknown schema is a dead letter at once', async (ageMs) => {
  expect(await sortedAtAge(ageMs)).toEqual({ stop: undefined, deadLetters: 1 });
});
