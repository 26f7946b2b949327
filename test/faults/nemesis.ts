import { matchesAny } from '@millrace/config';
import { messageOf } from '@millrace/core';
import { Random } from '../support/random-tables.js';
import { KINDS } from './kinds/index.js';
import type { Instance } from './rig/instance.js';
import { until } from './rig/until.js';

const MOST_TRIES = 8;
/** How long a fault waits for its moment. Each further try waits this much longer. */
const PATIENCE_MS = 5000;

export function kindsMatching(globs, exceptGlobs = []) {
  const unknown = [...globs, ...exceptGlobs].find((glob) => !KINDS.some(({ name }) => matchesAny([glob], name)));
  if (unknown) throw new Error(`No fault is called ${unknown}. There are: ${KINDS.map(({ name }) => name).join(' ')}`);
  return KINDS.filter(({ name }) => matchesAny(globs, name) && !matchesAny(exceptGlobs, name));
}

/** Deals faults from the seed, and lets several strike at once. The seed fixes the faults, but not how they interleave. */
export class Nemesis {
  /** By kind. */
  struck = {};
  missed = 0;
  random = new Random(4);
  dealt = 0;

  /** `longestMs` bounds freezes and stalls. With `countsMisses`, a fault is tried only once. */
  constructor(rig, kinds, { atOnce = 5, longestMs = Infinity, countsMisses = false } = {}) {
    Object.assign(this, { rig, kinds, atOnce, longestMs, countsMisses });
    // The first deck has each kind once, so that a short run leaves none out.
    this.deck = [...kinds];
  }

  deal() {
    const { deck, random } = this;
    if (deck.length === 0) deck.push(...this.kinds.flatMap((kind) => Array(kind.weight).fill(kind)));
    const [kind] = deck.splice(random.int(0, deck.length - 1), 1);
    return this.aim({ kind, number: ++this.dealt, tries: 0 });
  }

  aim(fault) {
    const { kind, number, tries } = fault;
    const random = new Random(1000 + number * MOST_TRIES + tries);
    const among = Object.values<Instance>(this.rig.instances)
      .filter(({ service }) => kind.among?.includes(service))
      .map(({ name }) => name);
    return { ...fault, random, victim: kind.takes ?? random.pick(among) };
  }

  /** Deals `count` more faults, and ends when all are healed. Returns those that missed at every try. */
  async strike(count) {
    const waiting = Array.from({ length: count }, () => this.deal());
    /** By victim. */
    const striking = new Map();
    const givenUp = [];
    while (waiting.length > 0 || striking.size > 0) {
      const index = striking.size < this.atOnce ? waiting.findIndex(({ victim }) => !striking.has(victim)) : -1;
      if (index < 0) {
        await Promise.race(striking.values());
        continue;
      }
      const [fault] = waiting.splice(index, 1);
      const done = this.attempt(fault).then((hasStruck) => {
        striking.delete(fault.victim);
        if (hasStruck || this.countsMisses) return;
        this.missed++;
        if (fault.tries + 1 < MOST_TRIES) waiting.push(this.aim({ ...fault, tries: fault.tries + 1 }));
        else givenUp.push(`#${fault.number} ${fault.kind.name}`);
      });
      striking.set(fault.victim, done);
    }
    return givenUp;
  }

  async attempt({ kind, number, tries, random, victim }) {
    const { rig, longestMs } = this;
    const instance = rig.instances[victim];
    const note = (text) => rig.history.note(`#${number} ${kind.name}${instance ? ` on ${victim}` : ''} ${text}`);
    if (instance && !(await until(() => instance.isStarted, 120_000))) return false;
    note('begins');
    const what = await kind
      .strike({ rig, instance, random, longestMs, patienceMs: PATIENCE_MS * (tries + 1) })
      // Kafka's admin client may meet another fault.
      .catch((error) => (error.name?.startsWith('KafkaJS') ? note(messageOf(error)) : Promise.reject(error)));
    note(what ? `struck: ${what}` : 'missed');
    if (what) this.struck[kind.name] = (this.struck[kind.name] ?? 0) + 1;
    return Boolean(what);
  }
}
