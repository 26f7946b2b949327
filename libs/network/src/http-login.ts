import type { HttpResponse, Query } from './http-client.js';
import type { KerberosLogin } from './kerberos/login.js';

/** Logs in by HTTP's Negotiate scheme (RFC 4559), and keeps the cookies that spare later requests a login. */
export class HttpLogin {
  /** By origin, then by name. */
  private readonly jars = new Map<string, Map<string, string>>();

  /** `negotiates` turns true by itself when a server asks for Kerberos. With no `kerberos`, only cookies are kept. */
  constructor(
    private readonly kerberos: { readonly login: KerberosLogin; readonly principal: string } | undefined,
    public negotiates = false,
  ) {}

  /** `send` is called again after a 401, which a server gives before it does anything. */
  async send<R extends HttpResponse>(server: URL, send: (headers: Query) => Promise<R>): Promise<R> {
    if (this.negotiates && !this.jars.get(server.origin)?.size) return this.sendOnce(server, send);
    const reply = this.remember(server, await send({ cookie: this.cookiesFor(server) }));
    if (!this.kerberos || reply.status !== 401 || !(this.negotiates || asksForKerberos(reply))) return reply;
    this.negotiates = true;
    return this.sendOnce(server, send);
  }

  /** Does not count on a cookie, for a request that cannot be sent again. */
  async sendOnce<R extends HttpResponse>(server: URL, send: (headers: Query) => Promise<R>): Promise<R> {
    const token = this.negotiates && (await this.kerberos?.login.token(this.kerberos.principal, server.hostname));
    const authorization = token ? `Negotiate ${token.toString('base64')}` : undefined;
    return this.remember(server, await send({ cookie: this.cookiesFor(server), authorization }));
  }

  private cookiesFor({ origin }: URL): string | undefined {
    return [...(this.jars.get(origin)?.values() ?? [])].join('; ') || undefined;
  }

  private remember<R extends HttpResponse>({ origin }: URL, reply: R): R {
    for (const cookie of reply.cookies ?? []) {
      const [pair, name, value] = /^([^=;]+)=([^;]*)/.exec(cookie) ?? [];
      if (!pair) continue;
      const jar = this.jars.get(origin) ?? this.jars.set(origin, new Map()).get(origin)!;
      if (value === '' || value === '""') jar.delete(name);
      else jar.set(name, pair);
    }
    return reply;
  }
}

export function asksForKerberos({ status, challenge = '' }: HttpResponse): boolean {
  return status === 401 && /\bNegotiate\b/i.test(challenge);
}

/** The value of an Authorization header. */
export function basicLogin(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}
