import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** What happened in a run, in a folder that stays if the run fails. Times are UTC, as in the services' logs. */
export class History {
  directory = mkdtempSync(join(tmpdir(), 'millrace-faults-'));
  lines = [];

  note(text) {
    const line = `${new Date().toJSON().slice(11, 23)} ${text.replaceAll(/\s+/g, ' ')}`;
    this.lines.push(line);
    this.append('history.txt', `${line}\n`);
  }

  append(name, text) {
    appendFileSync(join(this.directory, name), text);
  }

  keep(name, content) {
    writeFileSync(join(this.directory, name), content);
  }

  discard() {
    rmSync(this.directory, { recursive: true });
  }
}
