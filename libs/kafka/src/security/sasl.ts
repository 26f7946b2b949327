/** SASL logins, the first on a connection and those that renew its session (KIP-368). */
import type { SaslConfig } from '@millrace/config';
import { type Logger, messageOf, MillraceError } from '@millrace/core';
import { LENGTH_BYTES, type Message, scram } from '../driver.js';
import { errorName, withoutSecrets } from '../faults.js';
import { stock } from '../stock-messages.js';
import { tokensOf } from './tokens.js';

export type Exchange = <Reply>(message: Message<Reply>) => Promise<Reply>;

/** Gives how long the session lasts, in milliseconds. `server` starts a sentence. */
export type Login = (exchange: Exchange, server: string) => Promise<number>;

export function loginOf(sasl: SaslConfig, logger: Logger): Login {
  if (sasl.mechanism === 'oauthbearer') {
    const tokens = tokensOf(sasl, logger);
    const extensions = Object.entries(sasl.extensions ?? {}).map(([name, value]) => `${name}=${value}\x01`);
    return async (exchange, server) => {
      const token = await tokens();
      const remedy =
        'Check that the token has not expired, and that the brokers accept its signature, issuer and audience.';
      const talk = new Conversation(exchange, server, { who: 'the token', secret: token, remedy });
      await talk.begin(sasl.mechanism);
      // In RFC 7628, an answer that is not empty is the reason for a refusal.
      const answer = await talk.step(Buffer.from(`n,,\x01auth=Bearer ${token}\x01${extensions.join('')}\x01`));
      if (answer.length > 0) throw talk.refusal(answer.toString());
      // A broker allows for clocks that differ, and then hangs up at the first request.
      if (talk.sessionMs < 0) throw talk.refusal('it has just expired');
      return talk.sessionMs;
    };
  }
  const { mechanism, user, password } = sasl;
  return async (exchange, server) => {
    const remedy = `Check kafka.sasl.user and kafka.sasl.password, and that this user has a password for ${mechanism}.`;
    const talk = new Conversation(exchange, server, { who: `user ${user}`, secret: password, remedy });
    await talk.begin(mechanism);
    if (mechanism === 'plain') await talk.step(Buffer.from(`\0${user}\0${password}`));
    else {
      const digest = mechanism === 'scram-sha-256' ? 'SHA256' : 'SHA512';
      await scram(digest, user, password, (bytes) => talk.step(bytes)).catch((error: unknown) => {
        throw error instanceof MillraceError ? error : talk.refusal(messageOf(error));
      });
    }
    return talk.sessionMs;
  };
}

class Conversation {
  sessionMs = Infinity;

  constructor(
    private readonly exchange: Exchange,
    private readonly server: string,
    private readonly claim: Readonly<Record<'who' | 'secret' | 'remedy', string>>,
  ) {}

  async begin(mechanism: string): Promise<void> {
    const reply = await this.exchange(await stock('SaslHandshake', { mechanism: mechanism.toUpperCase() }));
    if (reply.errorCode === 0) return;
    if (errorName(reply) === 'ILLEGAL_SASL_STATE') {
      const remedy = 'Name a SASL listener in kafka.brokers, or remove kafka.sasl.';
      throw new MillraceError('access-denied', `${this.server} takes no login on that port.`, remedy);
    }
    const remedy = `Set kafka.sasl.mechanism to one that it offers: ${reply.enabledMechanisms.join(', ').toLowerCase()}.`;
    throw new MillraceError('access-denied', `${this.server} does not offer ${mechanism}.`, remedy);
  }

  async step(bytes: Buffer): Promise<Buffer> {
    const authBytes = Buffer.concat([Buffer.alloc(LENGTH_BYTES), bytes]);
    authBytes.writeInt32BE(bytes.length);
    const reply = await this.exchange(await stock('SaslAuthenticate', { authBytes }));
    if (reply.errorCode !== 0) throw this.refusal(reply.errorMessage ?? errorName(reply));
    this.sessionMs = Number(reply.sessionLifetimeMs) || Infinity;
    return reply.authBytes.subarray(LENGTH_BYTES);
  }

  refusal(reason: string): MillraceError {
    const { who, secret, remedy } = this.claim;
    const detail = withoutSecrets(reason, [secret]).slice(0, 300);
    return new MillraceError('access-denied', `${this.server} refused ${who} (${detail}).`, remedy);
  }
}
