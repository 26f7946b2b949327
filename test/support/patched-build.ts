import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

/** The edits that take each safeguard out: a built file, a text in it, and what replaces that. */
export const SAFEGUARDS = {
  "the sinks' compare-and-set": [
    ['tables/dist/ingest/table-sink.js', '!isDeepStrictEqual(lanes[lane], from)', 'false'],
  ],
  'one transaction for records and checkpoint': [
    [
      'kafka/dist/sink.js',
      'await producer.add(this.topic,',
      "await producer.flush(); await this.transactions.end(epoch, 'commit'); await producer.add(this.topic,",
    ],
  ],
  'the fence against a second source': [
    ['kafka/dist/sink.js', 'transactionalIdOf(role, name)', 'transactionalIdOf(role, name + process.pid)'],
  ],
  'a new epoch after a commit in doubt': [
    [
      'kafka/dist/transaction.js',
      "await this.ask(await stock('EndTxn', fields), ",
      "await ((...call) => this.brokers.patiently(() => this.ask(...call)))(await stock('EndTxn', fields), ",
    ],
  ],
  'passing over aborted records': [['kafka/dist/batch-reader.js', 'abortingProducers.add(next.producerId);', '']],
  "the lock on a table's state": [
    ['tables/dist/state-homes/parameter-home.js', "await transaction.lock(name, 'exclusive', LOCK_TIMEOUT_MS);", ''],
  ],
  'a manifest made only if it is absent': [
    ['storage/dist/directory-store.js', 'await this.rename(draft, path);', 'await this.replace(draft, path);'],
  ],
  "finishing a dead writer's manifest": [
    ['tables/dist/files/manifest-log.js', 'steps.moves.filter(([name]) => staged.has(name))', '[]'],
  ],
  "the key index's catch-up": [
    ['tables/dist/acid/key-index/key-index.js', 'if (names.length === 0)', 'if (names.length === 0 || this.unlisted)'],
  ],
};

/** A copy of the built CLI in `directory`, which lacks one of the safeguards. Returns its path. */
export function without(safeguard, directory) {
  // What is not copied is found one folder further up.
  symlinkSync(join(ROOT, 'node_modules'), join(directory, 'node_modules'));
  const packages = join(directory, 'patched/node_modules/@millrace');
  const filter = (path) => !/\.(ts|map)$/.test(path);
  for (const group of ['apps', 'libs'])
    for (const name of readdirSync(join(ROOT, group)))
      cpSync(join(ROOT, group, name), join(packages, name), { recursive: true, filter });
  for (const [path, text, replacement] of SAFEGUARDS[safeguard]) {
    const parts = readFileSync(join(packages, path), 'utf8').split(text);
    expect(parts, `${text} is in ${path} once`).toHaveLength(2);
    writeFileSync(join(packages, path), parts.join(replacement));
  }
  return join(packages, 'cli/bin/millrace.js');
}
