import { fieldOf, type Reply } from './webhdfs-reply.js';

/** Far inside the day that a token lasts by default, so that none ends under an upload. */
const KEEP_MS = 3_600_000;

/**
 * DataNodes know no Kerberos, and take a token of the NameNode's. Asked to redirect without one, the NameNode makes
 * a new token for each file, and holds it for a day.
 */
export class DelegationToken {
  private held: { readonly token: Promise<string | undefined>; readonly since: number } | undefined;

  constructor(private readonly ask: () => Promise<Reply>) {}

  /** Nothing where only the web port asks for Kerberos. */
  get(): Promise<string | undefined> {
    if (this.held && performance.now() - this.held.since < KEEP_MS) return this.held.token;
    const token = this.ask().then((reply) => fieldOf<{ urlString: string } | null>(reply, 'Token')?.urlString);
    token.catch(() => this.drop());
    this.held = { token, since: performance.now() };
    return token;
  }

  drop(): void {
    this.held = undefined;
  }
}
