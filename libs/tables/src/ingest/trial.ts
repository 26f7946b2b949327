import { ABSENT, letterIn, type RecordList, TRIAL_RECORDS } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { fullName } from '../routes.js';
import type { Sorted } from './record-sorter.js';
import type { TableTarget } from './target.js';

/** When most of a topic's first thousand records are bad, the config is wrong rather than the records. */
export class Trial {
  private records: number;
  private bad: number;

  constructor(private readonly target: TableTarget) {
    const { counts, trialFrom } = target.state;
    this.records = counts.records - (trialFrom?.records ?? 0);
    this.bad = counts.deadLetters - (trialFrom?.deadLetters ?? 0);
  }

  /** `sorted` is what `lists`, or their first records, came to. */
  judge(lists: readonly RecordList[], { counts, rejects }: Sorted): void {
    const judged = Math.min(counts.records, TRIAL_RECORDS - this.records);
    if (judged <= 0) return;
    const last = judged < counts.records ? offsetOfValue(lists, judged) : Infinity;
    const letters = rejects
      .flatMap((reject) => letterIn(reject) ?? [])
      .filter(({ notice, offset = 0 }) => !notice && offset <= last);
    this.records += judged;
    this.bad += letters.length;
    if (letters.length === 0 || this.bad * 2 <= TRIAL_RECORDS) return;
    const { owner, name } = this.target;
    throw new MillraceError(
      'mostly-bad-records',
      `${this.bad} of the first ${this.records} records of ${owner.topic} cannot be read. ${letters[0].message}`,
      `Check \`registry.url\`; or skip them with \`millrace offsets set ${fullName(name)}\`; or leave the topic out of the sink's \`topics\`.`,
    );
  }
}

/** Of the `count`th record that has a value. */
function offsetOfValue(lists: readonly RecordList[], count: number): number {
  for (const { length, ranges, offsets } of lists) {
    for (let index = 0; index < length; index++)
      if (ranges[index * 4 + 2] !== ABSENT && --count === 0) return offsets[index];
  }
  return Infinity;
}
