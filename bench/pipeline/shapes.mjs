/** Tables of other shapes than the orders, in the form of `../capture/orders.mjs`. */
import { COLUMNS, decimal, noise } from '../capture/orders.mjs';

const [ID] = COLUMNS;
const several = (count, columnOf) => Array.from({ length: count }, (_, i) => columnOf(i));
const word = (salt) => `CONV(${noise(salt)} % 3000 * 7919 + 50000, 10, 36)`;

export const NARROW = [ID, { name: 'reading', type: 'INT NOT NULL', value: `${noise('r')} % 100000` }];

/** About 1.3 KB a row, from a vocabulary of 3,000 words. */
export const TEXT_HEAVY = [
  ID,
  ...several(4, (i) => ({
    name: `text_${i}`,
    type: 'TEXT',
    value: `REPEAT(CONCAT_WS(' ', ${several(6, (j) => word(`${i}${j}`)).join()}, 'für die Straße. '), 3 + n % 9)`,
  })),
];

export const DECIMAL_HEAVY = [
  ID,
  ...several(8, (i) => decimal(`price_${i}`, 18, 4, `${noise(i)} * 1013 / 10000`)),
  ...several(8, (i) => decimal(`total_${i}`, 30, 8, `${noise(i)} * 1000000007.00000123`)),
];

/** A key of random text, text that is mostly not ASCII, and many columns that are nearly always NULL. */
export const ODD = [
  { name: 'id', type: 'CHAR(32) CHARACTER SET ascii PRIMARY KEY', value: 'MD5(n)' },
  { name: 'city', type: 'VARCHAR(40) CHARACTER SET latin1', value: `CONCAT('Orléans-', ${noise('c')} % 9000)` },
  { name: 'title', type: 'VARCHAR(80)', value: `CONCAT('注文の確認 🙂 ', ${word('t')})` },
  { name: 'state', type: "SET('a','b','c','d')", value: `1 + ${noise('s')} % 15` },
  ...several(24, (i) => ({
    name: `rare_${i}`,
    type: i % 2 ? 'BIGINT' : 'VARCHAR(20)',
    value: `IF((n + ${i}) % 20 = 0, n * ${i + 3}, NULL)`,
  })),
];
