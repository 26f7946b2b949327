import { quoteName } from '@millrace/core';
import { HiveServer } from '@millrace/hive';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { closedPort, TcpProxy } from '../support/proxy.js';
import { HIVE, uniqueName } from '../support/warehouse.js';

let hive: HiveServer;

beforeAll(async () => {
  hive = await HiveServer.connect(HIVE);
});
afterAll(() => hive.close());

async function pagesOf(sql: string) {
  const pages = [];
  for await (const page of hive.query(sql)) pages.push(page);
  return pages;
}

function numbers(count: number) {
  return `select pos from (select posexplode(split(repeat(',', ${count - 1}), ','))) numbers`;
}

describe('results', () => {
  test('every type arrives as exact text, under its name and type', async () => {
    const cases = [
      ['boolean', 'false', 'false'],
      ['tinyint', '-128', '-128'],
      ['smallint', '-32768', '-32768'],
      ['int', '2147483647', '2147483647'],
      ['bigint', "'-9223372036854775808'", '-9223372036854775808'],
      ['bigint', "'9007199254740993'", '9007199254740993'],
      ['decimal(38,10)', `'${'9'.repeat(28)}.0000000001'`, `${'9'.repeat(28)}.0000000001`],
      ['decimal(20,10)', "'0.00000001'", '0.0000000100'],
      ['double', "'4.9e-324'", '5e-324'],
      ['double', "'1.7976931348623157e308'", '1.7976931348623157e+308'],
      ['double', "'0.30000000000000004'", '0.30000000000000004'],
      ['double', "'NaN'", 'NaN'],
      ['float', "'0.1'", '0.1'],
      ['string', "'a\\tb\\né😀'", 'a\tb\né😀'],
      ['string', "''", ''],
      ['varchar(5)', "'NULL'", 'NULL'],
      ['char(3)', "'a'", 'a  '],
      ['binary', "unhex('00ff0a80')", '00ff0a80'],
      ['date', "'0001-01-01'", '0001-01-01'],
      ['timestamp', "'2020-03-08 02:30:00.000001'", '2020-03-08 02:30:00.000001'],
    ];
    const select = (value: (literal: string) => string) =>
      `select ${cases.map(([type, literal], i) => `cast(${value(literal)} as ${type}) c${i}`).join()}`;
    const columns = cases.map(([type], i) => ({ name: `c${i}`, type }));

    expect(await pagesOf(select((literal) => literal))).toEqual([{ columns, rows: [cases.map((c) => c[2])] }]);
    expect(await pagesOf(select(() => 'null'))).toEqual([{ columns, rows: [cases.map(() => null)] }]);
  });

  test('a FLOAT gives back its own bits', async () => {
    const bits = Uint32Array.of(0x15ae43fd, 0x15ae43fe, 0x95ae43fd, 1, 0x7f7fffff, 0x3f9e0651, 0x4b800001, 0x80000000);
    const literals = [...new Float32Array(bits.buffer)].map((value) => (value === 0 ? '-0.0' : value));
    const rows = await hive.rows(`select cast(col as float) from (select explode(split('${literals.join()}', ','))) t`);
    expect(new Uint32Array(Float32Array.from(rows, ([text]) => Number(text)).buffer)).toEqual(bits);
  });

  test('a long result comes in pages, with each NULL in its place', async () => {
    const pages = await pagesOf(`select pos, if(pos % 7 = 0 and pos < 100, null, pos) from (${numbers(25_000)}) n`);
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flatMap((page) => page.rows)).toEqual(
      Array.from({ length: 25_000 }, (_, i) => [String(i), i % 7 === 0 && i < 100 ? null : String(i)]),
    );
  });

  test('an empty result still names its columns, and a statement has no page', async () => {
    expect(await pagesOf('select 1 a where false')).toEqual([{ columns: [{ name: 'a', type: 'int' }], rows: [] }]);
    expect(await pagesOf('use default')).toEqual([]);
  });

  test('the session outlives an abandoned query, and takes queries side by side', async () => {
    const query = hive.query(numbers(25_000));
    await query.next();
    await query.return(undefined);
    expect(await Promise.all([hive.rows('select 1'), hive.rows('select 2')])).toEqual([[['1']], [['2']]]);
  });

  test('a quoted name stays one name', async () => {
    const name = 'a` from x; -- b';
    expect((await pagesOf(`select 1 as ${quoteName(name)}`))[0].columns[0].name).toBe(name);
  });

  test('the session starts in the configured database', async () => {
    const database = uniqueName('session');
    const config = { ...HIVE, server: { ...HIVE.server, database } };
    await expect(HiveServer.connect(config)).rejects.toThrow(database);
    await hive.rows(`create database ${database}`);
    onTestFinished(async () => {
      await hive.rows(`drop database ${database}`);
    });
    const session = await HiveServer.connect(config);
    expect(await session.rows('select current_database()')).toEqual([[database]]);
    await session.close();
  });
});

describe('failures', () => {
  test.each([
    ['compiling', 'select * from no_such_table', "Table not found 'no_such_table'"],
    ['running', 'create database `default`', 'already exists'],
    ['fetching', `select assert_true(pos < 5) from (${numbers(10)}) n`, 'assertion failed'],
  ])("an error in %s gives Hive's text and no stack", async (_, sql, text) => {
    const error = await hive.rows(sql).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'request-refused', message: expect.stringContaining(text) });
    expect(error.message).not.toMatch(/\.java:\d|\n/);
  });

  test('a missing or dead address is named', async () => {
    await expect(HiveServer.connect({ ...HIVE, server: undefined })).rejects.toMatchObject({ code: 'bad-config' });
    const port = await closedPort();
    await expect(HiveServer.connect({ ...HIVE, server: { host: '127.0.0.1', port } })).rejects.toMatchObject({
      code: 'unreachable',
      message: `Cannot reach HiveServer2 at 127.0.0.1:${port} (ECONNREFUSED).`,
      remedy: expect.stringContaining('hive.server'),
    });
  });

  test.each(['PLAIN', 'OpenSession', 'GetOperationStatus', 'FetchResults'])('losing the reply to %s', async (call) => {
    const proxy = await TcpProxy.start(HIVE.server.port);
    onTestFinished(() => proxy.close());
    void proxy.dropReply(call);
    const run = async () => {
      const session = await HiveServer.connect({ ...HIVE, server: proxy });
      await session.rows('select 1').finally(() => session.close());
    };
    await expect(run()).rejects.toMatchObject({ code: 'unreachable' });
  });
});
