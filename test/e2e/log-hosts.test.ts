import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { logScenario, readLogTopic } from '../support/log-topics.js';
import { MillraceProcess } from '../support/millrace-process.js';

test('hosts with their own instance share a topic and a table, and each goes on from its own checkpoint', async () => {
  const settings = (s) => ({ format: 'json', paths: `${s.directory}/\${HOST}/app.log` });
  const s = await logScenario((s) => ({ ...settings(s), instance: '${HOST}' }));
  const hosts = ['node-a.example', 'node-b'];
  const file = (host) => join(s.directory, host, 'app.log');
  const run = (HOST, ...services) =>
    new MillraceProcess(['run', '--once', ...services, '-c', s.configFile], { HOST }).ended;
  for (const host of hosts) mkdirSync(join(s.directory, host));

  const [a, b] = hosts;
  const send = async (host, line) => {
    appendFileSync(file(host), `${line}\n`);
    expect(await run(host, 'log-source')).toMatchObject({ code: 0 });
  };
  await send(a, '{"id":1,"a":"x"}');
  await send(b, '{"id":2,"b":true}');
  await Promise.all([send(a, '{"id":3}'), send(b, '{"id":4}')]);
  expect(await run(a, 'drift-detector', 'acid-ingester')).toMatchObject({ code: 0 });
  expect((await s.query(`SELECT id, a, b FROM $.${s.name}`)).map(String).sort()).toEqual([
    '1,x,',
    '2,,true',
    '3,,',
    '4,,',
  ]);
  const origins = (await readLogTopic(s.name)).map(({ headers }) => headers.file);
  expect(new Set(origins)).toEqual(new Set(hosts.map((host) => `${host}:${file(host)}`)));

  s.configureLog(settings(s));
  expect(await run(a, 'log-source')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has run with `instance`'),
  });
});

test('a source that gains an instance is refused, since it would send its files again', async () => {
  const s = await logScenario(({ directory }) => ({ paths: `${directory}/app.log` }));
  const paths = join(s.directory, 'app.log');
  appendFileSync(paths, 'a line\n');
  await s.once('log-source');
  s.configureLog({ paths, instance: 'a' });
  expect(await s.millrace('run', '--once', 'log-source')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has run without `instance`'),
  });
});
