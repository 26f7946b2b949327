import { z } from 'zod';
import { isLoopback } from './loopback.js';
import { addressOf, count, duration, httpUrl, listOf, parsed, text } from './scalars.js';
import { tlsSchema } from './tls.js';

const broker = parsed('host:port', (value) => {
  const port = Number(/^[^\s:/@,]+:(\d+)$/.exec(value)?.[1]);
  return port >= 1 && port <= 65_535 ? value : undefined;
});

const tlsOrOff = z.union(
  [z.literal('off'), tlsSchema],
  'expected off, or any of ca, cert and key (as PEM text) and verify',
);

/** NUL separates the parts of a PLAIN login. */
const loginText = text.regex(/^[^\0]+$/, 'expected text that is not empty and has no NUL');

/** Whether it can go in a header or a SASL message as it is. */
export const isToken = (value: string): boolean => /^[!-~]+$/.test(value);

/** The problem, if any, in sending a request to `url` with this `tls`. */
function httpProblem(url: string, tls: z.output<typeof tlsOrOff> | undefined, hasSecret: boolean): string | undefined {
  const address = new URL(url);
  if (address.protocol === 'https:') return tls === 'off' ? 'expected http://, since tls is off' : undefined;
  if (typeof tls === 'object') return 'expected https://, since tls is set';
  const exposed = hasSecret && tls !== 'off' && !isLoopback(addressOf(address, 80).host);
  return exposed
    ? 'expected https://, or the login would cross the network as plain text; `tls: off` allows that'
    : undefined;
}

const passwordLogin = z.strictObject({
  mechanism: z
    .enum(['plain', 'scram-sha-256', 'scram-sha-512'])
    .describe('`plain`, `scram-sha-256` or `scram-sha-512`, with a user and a password.'),
  user: loginText.describe('The user for Kafka.'),
  password: loginText.describe('Its password.'),
});

const tokenLogin = z
  .strictObject({
    mechanism: z.literal('oauthbearer').describe('`oauthbearer`, with `tokenFile` or `tokenUrl`.'),
    tokenFile: text.optional().describe('The path of a token that someone else renews. It is read at each login.'),
    tokenUrl: httpUrl.optional().describe('An OAuth token endpoint, which is asked with client credentials.'),
    clientId: loginText.optional().describe('The client for `tokenUrl`.'),
    clientSecret: loginText.optional().describe('Its secret.'),
    scope: text.optional().describe('The scopes to ask for, with spaces between them.'),
    tls: tlsOrOff.optional().describe('TLS to `tokenUrl`. `off` allows `http://` beyond loopback.'),
    extensions: z
      .record(
        z.string().regex(/^(?!auth$)[A-Za-z]+$/, 'expected a name of letters, other than auth'),
        text.regex(/^[ -~]+$/, 'expected printable ASCII'),
      )
      .optional()
      .describe('SASL extensions, by name.'),
  })
  .superRefine(({ tokenFile, tokenUrl, clientId, clientSecret, scope, tls }, context) => {
    const complete = tokenUrl
      ? !tokenFile && clientId && clientSecret
      : tokenFile && !(clientId ?? clientSecret ?? scope ?? tls);
    if (!complete) context.addIssue('expected either tokenFile, or tokenUrl with clientId and clientSecret');
    const message = tokenUrl && httpProblem(tokenUrl, tls, true);
    if (message) context.addIssue({ code: 'custom', path: ['tokenUrl'], message });
  });
export type TokenLogin = z.output<typeof tokenLogin>;

const saslSchema = z.discriminatedUnion(
  'mechanism',
  [passwordLogin, tokenLogin],
  'expected a mechanism: plain, scram-sha-256, scram-sha-512 or oauthbearer',
);
export type SaslConfig = z.output<typeof saslSchema>;

export const kafkaSchema = z.strictObject({
  brokers: listOf(broker).describe('Bootstrap brokers, as `host:port`.'),
  tls: tlsOrOff
    .optional()
    .describe('TLS to Kafka (`{}` for the defaults), or `off`. Left out: on with `sasl`, except on loopback.'),
  sasl: saslSchema.optional(),
  topics: z
    .strictObject({
      partitions: count().default(1).describe('Partitions of each new data topic.'),
      replication: count()
        .optional()
        .describe('Copies of each new topic. Left out: three, or all brokers of a smaller cluster.'),
      retention: duration.prefault('7d').describe('How long a new data topic keeps its records.'),
      deadLetterRetention: duration.prefault('30d').describe('How long a new dead-letter topic keeps its records.'),
      maxRecordBytes: count(1024, 64 * 1024 * 1024)
        .default(16 * 1024 * 1024)
        .describe("Each new topic's `max.message.bytes`. A table with a larger row is parked."),
    })
    .prefault({}),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;

export const registrySchema = z
  .strictObject({
    url: httpUrl.describe('A Confluent-compatible schema registry.'),
    tls: tlsOrOff
      .optional()
      .describe('TLS to an `https://` registry. `off` allows a login over `http://` beyond loopback.'),
    user: text
      .regex(/^[^:]+$/, 'expected a name with no colon')
      .optional()
      .describe('The user, or API key, for a basic login.'),
    password: loginText.optional().describe('Its password.'),
    token: parsed('a token of printable ASCII, with no spaces', (value) => (isToken(value) ? value : undefined))
      .optional()
      .describe('A bearer token, in place of a user.'),
  })
  .superRefine(({ url, tls, user, password, token }, context) => {
    if (!user !== !password || (user && token))
      context.addIssue('expected user and password, or token, or none of them');
    const message = httpProblem(url, tls, (password ?? token) !== undefined);
    if (message) context.addIssue({ code: 'custom', path: ['url'], message });
  });
export type RegistryConfig = z.output<typeof registrySchema>;
