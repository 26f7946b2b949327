import { crc32 } from 'node:zlib';

export const DATABASE = 'shop';
export const TABLE = 'orders';

export const noise = (salt) => `CRC32(MD5(CONCAT('${salt}', n)))`;

/** A column of decimals that are not negative, checked by their digits. */
export const decimal = (name, precision, scale, value) => ({
  name,
  type: `DECIMAL(${precision},${scale}) NOT NULL`,
  value,
  inMysql: `CAST(${name} * ${10 ** scale} AS DECIMAL(${precision}))`,
  inEvent: (bytes) => BigInt(`0x0${Buffer.from(bytes, 'base64').toString('hex')}`),
});

/**
 * `value` makes the column of row `n`. The checksum is taken over text: `inMysql` gives it on the server, and
 * `inEvent` gives the same from a decoded event, where bytes are a Buffer (Avro) or base64 (JSON).
 */
export const COLUMNS = [
  { name: 'id', type: 'BIGINT PRIMARY KEY', value: 'n' },
  { name: 'customer_id', type: 'INT NOT NULL', value: `${noise('c')} % 1000000` },
  { name: 'store_id', type: 'SMALLINT NOT NULL', value: `${noise('s')} % 5000` },
  { name: 'quantity', type: 'TINYINT NOT NULL', value: `1 + ${noise('q')} % 99` },
  decimal('amount', 12, 2, `${noise('a')} % 10000000 / 100`),
  { name: 'weight', type: 'DOUBLE NOT NULL', value: `1 + ${noise('w')} / 7e6` },
  {
    name: 'status',
    type: "ENUM('new','paid','shipped','delivered','returned') NOT NULL",
    value: `1 + ${noise('t')} % 5`,
  },
  { name: 'sku', type: 'VARCHAR(32) NOT NULL', value: "CONCAT('SKU-', UPPER(LEFT(MD5(n), 10)))" },
  { name: 'email', type: 'VARCHAR(120) NOT NULL', value: `CONCAT('buyer', ${noise('e')}, '@example.com')` },
  {
    name: 'note',
    type: 'TEXT',
    value: "IF(n % 4 = 0, NULL, CONCAT('Leave at the café, code ', LEFT(SHA2(n, 256), 10 + n % 50)))",
  },
  {
    name: 'ship_date',
    type: 'DATE NOT NULL',
    value: `DATE '2024-01-01' + INTERVAL ${noise('d')} % 1000 DAY`,
    inMysql: "DATEDIFF(ship_date, '1970-01-01')",
  },
  {
    name: 'created_at',
    type: 'DATETIME(6) NOT NULL',
    value: `TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 1000000 + ${noise('m')} % 1000000 MICROSECOND`,
    inMysql: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', created_at)",
  },
];

/** The most rows in one statement. */
export const STEP = 1000;

/** The table, and procedures that each change the rows after `base` in one transaction. */
const setUpOf = (columns) => `
  CREATE DATABASE ${DATABASE}; USE ${DATABASE};
  CREATE TABLE ${TABLE} (${columns.map(({ name, type }) => `${name} ${type}`).join(', ')});
  CREATE TABLE steps (step INT PRIMARY KEY);
  INSERT INTO steps VALUES ${Array.from({ length: STEP }, (_, i) => `(${i + 1})`).join()};
  CREATE PROCEDURE add_rows(base BIGINT, size INT)
    INSERT INTO ${TABLE} SELECT ${columns.map(({ value }) => value).join(', ')}
    FROM (SELECT base + step AS n FROM steps WHERE step <= size) AS numbers;
  CREATE PROCEDURE change_rows(base BIGINT, size INT)
    UPDATE ${TABLE} SET status = 'shipped', amount = amount + 1.25 WHERE id > base AND id <= base + size;
  CREATE PROCEDURE remove_rows(base BIGINT, size INT)
    DELETE FROM ${TABLE} WHERE id > base AND id <= base + size;`;

/** Runs `statements` on the server with `base` at 0, `step`, twice `step` and so on below `limit`. */
export function repeated(limit, step, statements) {
  return `DELIMITER //
    CREATE PROCEDURE ${DATABASE}.repeated() BEGIN
      DECLARE base BIGINT DEFAULT 0;
      WHILE base < ${limit} DO ${statements}; SET base = base + ${step}; END WHILE;
    END//
    CALL ${DATABASE}.repeated()//
    DROP PROCEDURE ${DATABASE}.repeated//`;
}

/** `totals` gives the count of rows, and the sum of `checksumOf` over them. */
export function tableOf(columns = COLUMNS) {
  const rowText = columns.map(({ name, inMysql = name }) => `IFNULL(${inMysql}, 'null')`).join(', ');
  return {
    setUp: setUpOf(columns),
    totals: `SELECT COUNT(*), IFNULL(SUM(CRC32(CONCAT_WS('|', ${rowText}))), 0) FROM ${DATABASE}.${TABLE}`,
    checksumOf: (row) => crc32(columns.map(({ name, inEvent = String }) => inEvent(row[name])).join('|')),
  };
}

export const WIDE = COLUMNS.concat(
  Array.from({ length: 200 - COLUMNS.length }, (_, i) =>
    i % 2
      ? { name: `n${i}`, type: 'INT', value: `n * ${i} % 99991` }
      : { name: `s${i}`, type: 'VARCHAR(20)', value: `HEX(n * ${i + 7})` },
  ),
);

export const LARGE = [...COLUMNS, { name: 'body', type: 'MEDIUMTEXT', value: 'REPEAT(SHA2(n, 256), 1024)' }];

/** Debezium leaves out the spaces that MySQL prints. */
export const DOCUMENT = [
  ...COLUMNS,
  {
    name: 'doc',
    type: 'JSON',
    value: `JSON_OBJECT('id', n, 'gift', n % 2 = 0, 'tags', JSON_ARRAY('a', MD5(n), n % 7),
      'address', JSON_OBJECT('zip', ${noise('z')} % 99999, 'city', CONCAT('city', n % 500), 'weight', n % 1000 + 25e-2))`,
    inMysql: "REPLACE(doc, ' ', '')",
    inEvent: (text) => text.replaceAll(' ', ''),
  },
];
