import { z } from 'zod';
import { text } from './scalars.js';
import type { Secured } from './security.js';
import { serverUrl } from './server-url.js';
import { tlsSchema } from './tls.js';

export const impalaSchema = z.strictObject({
  server: serverUrl(['impala', 'hive2'], 21_050).describe(
    'An Impala daemon, as a [JDBC URL](security.md#jdbc-urls). It is [told of each change](hdfs-sink.md#impala).',
  ),
  user: text.default('impala').describe('The user for Impala.'),
  password: text.optional().describe("The password for Impala, such as LDAP's. With one, there is always a login."),
  tls: tlsSchema.optional().describe('The certificates for `SSL=1` in `server`.'),
});
export type ImpalaConfig = z.output<typeof impalaSchema> & Secured;
