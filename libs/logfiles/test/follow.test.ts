import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { pause } from '@millrace/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Rig, sorted, tick } from './rig.js';

const numbered = (from, to) => Array.from({ length: to - from }, (_, index) => `line ${from + index}`);
const text = (lines) => lines.map((line) => `${line}\n`).join('');

function open(settings) {
  const rig = new Rig(settings);
  const write = (name, content) => {
    fs.mkdirSync(dirname(rig.path(name)), { recursive: true });
    fs.appendFileSync(rig.path(name), content);
  };
  const age = (name, seconds) =>
    fs.utimesSync(rig.path(name), Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
  const rename = (from, to) => fs.renameSync(rig.path(from), rig.path(to));
  const copy = (from, to) => fs.copyFileSync(rig.path(from), rig.path(to));
  return { rig, write, age, rename, copy };
}

describe.each(['running', 'restarted'])('%s', (mode) => {
  const next = (rig) => (mode === 'restarted' && rig.restart(), rig.catchUp());

  test.each(['app.log*', 'app.log', '*.log'])('a renamed file is read on, and not again, with %s', async (glob) => {
    const { rig, write, rename } = open({ paths: [glob] });
    write('app.log', '1\n2\n');
    expect(await next(rig)).toEqual(['1', '2']);
    rename('app.log', 'app.log.1');
    write('app.log.1', '3\n');
    await tick();
    write('app.log', '4\n');
    await next(rig);
    expect(rig.records.slice(2)).toEqual([
      { line: '3', file: 'app.log.1', offset: 4 },
      { line: '4', file: 'app.log', offset: 0 },
    ]);
  });

  test('files with one header, and a longer one on a reused inode, are each read from the start', async () => {
    const { rig, write } = open();
    write('a.csv', 'id\n1\n');
    write('b.csv', 'id\n2\n');
    expect((await next(rig)).sort()).toEqual(['1', '2', 'id', 'id']);
    fs.renameSync(rig.path('a.csv'), rig.path('c.csv'));
    fs.writeFileSync(rig.path('c.csv'), 'id\n3\n4\n');
    expect(await next(rig)).toEqual(['id', '3', '4']);
  });

  test('short files with the very same lines are each read, also under one name', async () => {
    const { rig, write, rename } = open();
    for (const name of ['a.log', 'b.log', 'part-1', 'part-2', 'part-10', 'x-1.log', 'x-2.log']) {
      write(name, 'ok\n');
      expect(await next(rig)).toEqual(['ok']);
    }
    rename('a.log', 'a.log.1');
    write('a.log', 'ok\n');
    expect(await next(rig)).toEqual(['ok']);
    fs.unlinkSync(rig.path('b.log'));
    write('b.log', 'ok\nmore\n');
    expect(await next(rig)).toEqual(['ok', 'more']);
  });

  test('copies that are never truncated give nothing, until the original is gone', async () => {
    const { rig, write, copy } = open();
    write('app.log', '1\n');
    expect(await next(rig)).toEqual(['1']);
    write('app.log', '2\n');
    copy('app.log', 'app.log.3');
    write('app.log', '3\n');
    expect(await next(rig)).toEqual(['2', '3']);
    for (const line of [4, 5]) {
      write('app.log', `${line}\n`);
      copy('app.log', `app.log.${6 - line}`);
      await tick();
    }
    fs.truncateSync(rig.path('app.log'));
    expect(await next(rig)).toEqual(['4', '5']);
    expect(await next(rig)).toEqual([]);
  });

  test('a file that is replaced by a longer version of itself is read on', async () => {
    const { rig, write, rename } = open();
    write('app.log', text(numbered(0, 200)));
    await next(rig);
    write('.app.log.x1', text(numbered(0, 202)));
    rename('.app.log.x1', 'app.log');
    expect(await next(rig)).toEqual(numbered(200, 202));
  });

  test('an archive that is unpacked in place gives nothing', async () => {
    const { rig, write } = open();
    write('app.log.2.gz', gzipSync('1\n2\n'));
    expect(await next(rig)).toEqual(['1', '2']);
    execFileSync('gunzip', [rig.path('app.log.2.gz')]);
    expect(await next(rig)).toEqual([]);
  });

  test('a gzip file waits until it is whole, and gains members', async () => {
    const { rig, write } = open({ maxRecordBytes: 1024 });
    const packed = gzipSync(text(numbered(0, 60_000)));
    write('drop.gz', packed.subarray(0, -5));
    expect(await next(rig)).toEqual([]);
    expect(rig.follower.problems()).toEqual([]);
    write('drop.gz', packed.subarray(-5));
    expect((await next(rig)).join()).toBe(numbered(0, 60_000).join());
    write('drop.gz', gzipSync('last'));
    expect(await next(rig)).toEqual(['last']);
  });

  test('a directory that is missing for a while is not read again', async () => {
    const { rig, write, rename } = open({ paths: ['logs/*'] });
    write('logs/app.log', '1\n');
    await next(rig);
    rename('logs', 'away');
    await next(rig);
    rename('away', 'logs');
    write('logs/app.log', '2\n');
    expect(await next(rig)).toEqual(['2']);
  });
});

test('a kill in the middle of a gzip file resumes there', async () => {
  const { rig, write } = open({ maxRecordBytes: 1024 });
  write('drop.gz', gzipSync(text(numbered(0, 50_000))));
  while (rig.pending.length === 0) await rig.step();
  rig.commit();
  expect(rig.records.length).toBeLessThan(50_000);
  rig.restart();
  await rig.catchUp();
  expect(rig.lines.join()).toBe(numbered(0, 50_000).join());
});

test('a hole of NULs after a truncation gives only the line after it', async () => {
  const { rig, write } = open();
  write('app.log', 'before\n');
  await rig.catchUp();
  const descriptor = fs.openSync(rig.path('app.log'), 'w');
  fs.writeSync(descriptor, 'ok\n', 100 << 20);
  fs.closeSync(descriptor);
  await rig.catchUp();
  expect(rig.records.slice(1)).toEqual([{ line: 'ok', file: 'app.log', offset: 100 << 20 }]);
});

test('a half line waits until it is finished, or its file has settled or was rotated', async () => {
  const { rig, write, age, rename } = open();
  write('a.log', 'one\ntw');
  expect(await rig.catchUp()).toEqual(['one']);
  write('a.log', 'o\nthree');
  age('a.log', 25);
  expect(await rig.catchUp()).toEqual(['two']);
  age('a.log', 31);
  expect(await rig.catchUp()).toEqual(['three']);
  write('a.log', '\nfour');
  rename('a.log', 'a.log.1');
  expect(await rig.catchUp()).toEqual([]);
  await pause(2000);
  expect(await rig.catchUp()).toEqual(['four']);
});

test("neither a jump of the clock nor a file server's slow clock cuts a line in two", async () => {
  const { rig, write, age } = open();
  write('a.log', 'o');
  await rig.catchUp();
  vi.setSystemTime(Date.now() + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await rig.catchUp()).toEqual([]);
  rig.restart();
  expect(await rig.catchUp()).toEqual([]);
  vi.useRealTimers();
  write('a.log', 'ne\ntw');
  age('a.log', 3600);
  expect(await rig.catchUp()).toEqual(['one']);
});

test('a file that is deleted under its writer is read to its end', async () => {
  const { rig } = open();
  const descriptor = fs.openSync(rig.path('app.log'), 'a');
  fs.writeSync(descriptor, '1\n');
  await rig.catchUp();
  fs.unlinkSync(rig.path('app.log'));
  await rig.catchUp();
  fs.writeSync(descriptor, '2\n');
  fs.closeSync(descriptor);
  expect(await rig.catchUp()).toEqual(['2']);
});

test('paths take files, folders and globs, and a file with several names is read once', async () => {
  const paths = ['drop', 'deep/**/*.{log,txt}', 'one (1).csv', 'link.log'];
  const { rig, write, age } = open({ paths, exclude: ['skip.log'] });
  const wanted = ['drop/000000_0', 'deep/a.log', 'deep/x/y/b.txt', 'one (1).csv'];
  const others = [
    'drop/_SUCCESS',
    'drop/.x.crc',
    'drop/up.tmp',
    'drop/sub/x',
    'deep/a.csv',
    'deep/skip.log',
    'deep/skip.log.1',
    'deep/a.log.1',
  ];
  for (const name of [...wanted, ...others]) write(name, `${name}\n`);
  age('deep/a.log.1', 60);
  fs.symlinkSync(rig.path('deep/a.log'), rig.path('link.log'));
  fs.symlinkSync(rig.path('deep'), rig.path('deep/circle'));
  execFileSync('mkfifo', [rig.path('deep/pipe.log')]);
  expect(sorted(await rig.catchUp())).toEqual(sorted(wanted));
});

test('a file that cannot be read is named, and holds up no other', async () => {
  const { rig, write, age } = open();
  const packed = gzipSync(text(numbered(0, 1000)));
  write('short.gz', packed.subarray(0, 500));
  packed[packed.length - 6] ^= 1;
  write('damaged.gz', packed);
  write('app.log.1.xz', Buffer.from('fd377a585a000004e6d6', 'hex'));
  write('good.log', 'ok\n');
  for (const name of ['short.gz', 'damaged.gz']) age(name, 31);
  expect(await rig.catchUp()).toEqual(['ok']);
  expect(
    rig.follower
      .problems()
      .map(({ message }) => message.replace(rig.directory, ''))
      .sort(),
  ).toEqual([
    '/app.log.1.xz: It is compressed with xz.',
    '/damaged.gz is a gzip file that is damaged.',
    '/short.gz is a gzip file that is cut short.',
  ]);
});

test('a missing file is forgotten after a week', async () => {
  const { rig, write } = open();
  write('app.log', '1\n');
  await rig.catchUp();
  fs.unlinkSync(rig.path('app.log'));
  rig.restart();
  await rig.catchUp();
  const [[lane, stored]] = rig.checkpoints;
  rig.checkpoints.set(lane, JSON.stringify({ ...JSON.parse(stored), lostAt: Date.now() - 8 * 86_400_000 }));
  rig.restart();
  await rig.catchUp();
  expect(rig.checkpoints.size).toBe(0);
});

test('a single run waits for the half line that it saw, and for no later file', async () => {
  const { rig, write } = open();
  write('a.log', '1\n2');
  rig.restart({ once: true });
  await rig.catchUp();
  expect(rig.follower.isDone).toBe(false);
  write('a.log', '\n3');
  write('b.log', '4');
  await rig.catchUp();
  expect([rig.follower.isDone, rig.lines]).toEqual([true, ['1', '2']]);
});
