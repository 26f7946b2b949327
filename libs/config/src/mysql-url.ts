import { z } from 'zod';
import { type Address, addressOf, parsed, urlOf } from './scalars.js';
import { tlsSchema } from './tls.js';

export interface MysqlAddress extends Address {
  readonly user: string;
  readonly password: string;
  readonly database: string | undefined;
  /** The rest of the query string, such as Connector/J's `sslMode`. */
  readonly options: Readonly<Record<string, string>>;
}

export function parseMysqlUrl(text: string): MysqlAddress | undefined {
  const url = urlOf(text.replace(/^jdbc:/i, ''));
  if (!url || !/^(mysql|mariadb):$/.test(url.protocol) || !url.hostname || url.hash) return undefined;
  // In `user:12/ab@host`, pieces of the password would pass for a port and a database, which messages show.
  if ([url.pathname, ...url.searchParams.keys()].some((part) => part.includes('@'))) return undefined;
  const { user, password, ...options } = Object.fromEntries(url.searchParams);
  try {
    return {
      ...addressOf(url, 3306),
      user: decodeURIComponent(url.username) || (user ?? ''),
      password: decodeURIComponent(url.password) || (password ?? ''),
      database: decodeURIComponent(url.pathname.slice(1)) || undefined,
      options,
    };
  } catch {
    return undefined;
  }
}

export const mysqlUrl = parsed(
  'mysql://user:password@host:port or jdbc:mysql://..., with any of / ? # % in the password percent-encoded',
  parseMysqlUrl,
);

export const mysqlTls = z
  .union([z.literal('off'), tlsSchema], 'expected off, or any of ca, cert and key (as PEM text) and verify')
  .describe('TLS to MySQL, or `off`. Left out: verified TLS, except on loopback.');
export type MysqlTls = z.output<typeof mysqlTls>;
