import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { packagePath } from '@millrace/stack';
import { expect, onTestFinished, test } from 'vitest';
import { blocksOf, followQuickStart } from '../support/manual.js';
import { MillraceProcess } from '../support/millrace-process.js';
import { eventually, Scenario } from '../support/scenario.js';

const BIN = packagePath('bin/millrace.js');

test('the quick start gives the results that it shows', async () => {
  const s = await Scenario.open();
  await followQuickStart(s, `rm millrace.yaml; npx() { '${BIN}' "\${@:2}"; }`);

  const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(readFileSync(s.configFile, 'utf8'));
  expect(fileURLToPath(schema)).toBe(packagePath('millrace.schema.json'));
});

test("the README's config and commands mirror a table", async () => {
  const s = await Scenario.open();
  const blocks = blocksOf('README.md');
  const at = blocks.findIndex(({ kind }) => kind === 'yaml');
  const config = blocks[at].body.replace(/\b(erp|shipping|warehouse|capture)\b/g, s.name);
  writeFileSync(s.configFile, `${config}cacheDirectory: ${s.cacheDirectory}\n`);
  const env = { MILLRACE_CONFIG: s.configFile, MYSQL_PASSWORD: 'p@ss/word' };
  await s.sql(`
    CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2);
    CREATE USER ${s.name} IDENTIFIED BY '${env.MYSQL_PASSWORD}';
    GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${s.name}; GRANT SELECT ON ${s.name}.* TO ${s.name}`);
  onTestFinished(() => s.sql(`DROP USER ${s.name}`));

  const commands = [...blocks[at + 1].body.matchAll(/^npx millrace ([^#\n]*)/gm)].map(([, words]) => words.trim());
  expect(commands).toContain('run');
  for (const command of commands) {
    const started = new MillraceProcess(command.split(' '), env, BIN);
    s.processes.push(started);
    if (command === 'run') await eventually(async () => expect(await s.expectMirror('t')).toBe(2));
    else expect((await started.ended).code, started.stderr).toBe(0);
  }
});
