/** Where the tokens for OAUTHBEARER come from. */
import { readFile } from 'node:fs/promises';
import { isToken, type TokenLogin } from '@millrace/config';
import { actionFor, type Logger, messageOf, MillraceError } from '@millrace/core';
import { basicLogin } from '@millrace/network';
import { z } from 'zod';
import { withoutSecrets } from '../faults.js';
import { JsonServer } from '../json-server.js';

const SILENCE_MS = 10_000;
/** For an endpoint that does not say how long its tokens last. */
const ASSUMED_LIFE_S = 20;

const grant = z.object({ access_token: z.string().refine(isToken), expires_in: z.coerce.number().optional() });
const denial = z.object({ error: z.string() });

export type Tokens = () => Promise<string>;

export function tokensOf(login: TokenLogin, logger: Logger): Tokens {
  const { tokenUrl, tokenFile = '' } = login;
  if (tokenUrl === undefined) return () => tokenIn(tokenFile);
  const endpoint = new TokenEndpoint(tokenUrl, login, logger);
  return () => endpoint.token();
}

/** No message has the path, which is the token itself if `${file:...}` was put there by mistake. */
async function tokenIn(path: string): Promise<string> {
  const remedy = 'Give it the path of a file that holds one token and nothing else.';
  const text = await readFile(path, 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
    throw new MillraceError('bad-config', `The file in kafka.sasl.tokenFile cannot be read (${code}).`, remedy);
  });
  if (isToken(text.trim())) return text.trim();
  throw new MillraceError('bad-config', 'The file in kafka.sasl.tokenFile holds no token.', remedy);
}

/** Times are those of `performance.now()`. */
interface Held {
  readonly token: string;
  readonly renewAt: number;
  readonly expiresAt: number;
}

/** The client credentials grant of RFC 6749. All connections share a token for the first half of its life. */
class TokenEndpoint {
  private readonly server: JsonServer;
  private held: Held | undefined;
  private asking: Promise<string> | undefined;

  constructor(
    url: string,
    private readonly login: TokenLogin,
    private readonly logger: Logger,
  ) {
    const { tls } = login;
    this.server = new JsonServer({ name: 'The token endpoint', url, tls, section: 'kafka.sasl', urlKey: 'tokenUrl' });
  }

  async token(): Promise<string> {
    if (this.held && performance.now() < this.held.renewAt) return this.held.token;
    return (this.asking ??= this.renew().finally(() => (this.asking = undefined)));
  }

  private async renew(): Promise<string> {
    try {
      this.held = await this.ask();
    } catch (error) {
      const now = performance.now();
      if (!this.held || actionFor(error) !== 'retry' || now >= this.held.expiresAt) throw error;
      this.logger.warn({}, `${messageOf(error)} The last token serves until it expires.`);
      this.held = { ...this.held, renewAt: (now + this.held.expiresAt) / 2 };
    }
    return this.held.token;
  }

  private async ask(): Promise<Held> {
    const { clientId = '', clientSecret = '', scope } = this.login;
    const askedAt = performance.now();
    // Section 2.3.1 has both parts encoded.
    const authorization = basicLogin(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
    const { status, json } = await this.server.ask({
      method: 'POST',
      path: '',
      headers: { authorization, accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' },
      body: String(new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) })),
      silenceMs: SILENCE_MS,
    });
    const granted = grant.safeParse(json).data;
    if (status === 200 && granted) {
      const lifeMs = 1000 * (granted.expires_in || ASSUMED_LIFE_S);
      return { token: granted.access_token, renewAt: askedAt + lifeMs / 2, expiresAt: askedAt + lifeMs };
    }
    const code = denial.safeParse(json).data?.error;
    const detail = code ? withoutSecrets(code, [clientSecret]).slice(0, 100) : 'no token';
    const message = `${this.server.title} answered with ${status} (${detail}).`;
    if (status >= 500 || status === 408 || status === 429) {
      throw new MillraceError(
        'server-fault',
        message,
        "Millrace tries again. If it goes on, look at that server's log.",
      );
    }
    throw new MillraceError(
      'access-denied',
      message,
      'Check tokenUrl, clientId, clientSecret and scope in kafka.sasl.',
    );
  }
}
