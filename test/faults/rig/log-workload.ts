import { appendFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pause } from '@millrace/core';
import { Random } from '../../support/random-tables.js';
import { Ledger } from './ledger.js';

const LINES_PER_FILE = 1500;
const LINES_PER_KEY = 400;
const MOST_KEYS = 8;

/** A program that logs JSON. It is always in the middle of a line, rotates its file, and gains a key now and then. */
export class LogWorkload {
  ledger = new Ledger();
  /** Of the lines that are not JSON, and so become the source's dead letters. */
  badLines = new Ledger();
  random = new Random(3);
  count = 0;
  written = 0;
  /** How many rotated files stay. */
  kept = Infinity;

  constructor(s) {
    mkdirSync(join(s.directory, 'logs'));
    this.path = join(s.directory, 'logs/app.log');
  }

  get keys() {
    return Array.from({ length: this.keyOf(this.count - 1) + 1 }, (_, index) => `key${index}`);
  }

  keyOf(n) {
    return Math.min(Math.floor(n / LINES_PER_KEY), MOST_KEYS - 1);
  }

  async run(stop) {
    while (!stop.aborted) {
      const line = `${this.nextLine()}\n`;
      const cut = this.random.int(1, line.length - 2);
      appendFileSync(this.path, line.slice(0, cut));
      await pause(50);
      appendFileSync(this.path, line.slice(cut));
      if (++this.written % LINES_PER_FILE === 0) this.rotate(this.written / LINES_PER_FILE);
    }
  }

  rotate(number) {
    renameSync(this.path, `${this.path}.${number}`);
    appendFileSync(this.path, '');
    if (number > this.kept) rmSync(`${this.path}.${number - this.kept}`);
  }

  nextLine() {
    if (this.count > 0 && this.random.oneIn(60)) {
      const line = `bad line ${this.badLines.operations.length}`;
      this.badLines.add('succeeded', [line, '']);
      return line;
    }
    const n = this.count++;
    const fields = { n, site: `s${n % 2}`, note: `ü "${n}"`, [`key${this.keyOf(n)}`]: `k${n}` };
    this.ledger.add('succeeded', [String(n), Object.values(fields).slice(1).join()]);
    return JSON.stringify(fields);
  }
}
