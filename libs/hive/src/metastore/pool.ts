import type { ConnectionOptions } from 'node:tls';
import type { HiveConfig } from '@millrace/config';
import { hasCode, type MillraceError, Turns } from '@millrace/core';
import { CONNECT_TIMEOUT_MS, KerberosLogin, secureOptions } from '@millrace/network';
import { metastoreError } from '../errors.js';
import { HUNG_UP, Link } from '../link.js';
import { logInWithKerberos } from '../sasl.js';
import { METASTORE, unreachable } from '../service.js';
import { getIdentity, setUser } from './calls.js';
import type { Method, Outcome } from './method.js';

const CALL_TIMEOUT_MS = 60_000;
/**
 * Stands for the metastore's own account, whatever that is called. Hive compacts a table as the owner of its directory,
 * and any other owner needs the right to impersonate.
 */
const SERVICE_USER = 'hive';

/** Connections to the metastore, opened when needed and held for one call. No call is ever sent twice. */
export class Pool {
  private readonly turns: Turns;
  private readonly links = new Set<Link>();
  private readonly idle: Link[] = [];
  /** The index of the address to try first. */
  private preferred = 0;
  private lastOutage: MillraceError | undefined;
  private tls: Promise<ConnectionOptions> | undefined;
  private closed = false;

  constructor(
    private readonly config: HiveConfig,
    size: number,
  ) {
    this.turns = new Turns(size);
  }

  async call<A, R>(method: Method<A, R>, values: A, timeoutMs = CALL_TIMEOUT_MS): Promise<R> {
    return resultOf(method.name, await this.send(method, values, timeoutMs));
  }

  /** Gives nothing if the metastore throws `expected`. */
  async callUnless<A, R>(expected: string, method: Method<A, R>, values: A): Promise<{ result: R } | undefined> {
    const outcome = await this.send(method, values, CALL_TIMEOUT_MS);
    return 'exception' in outcome && outcome.exception === expected
      ? undefined
      : { result: resultOf(method.name, outcome) };
  }

  /** Who owns what is made. Under Kerberos that is the principal, unless the config names someone. */
  async user(): Promise<string> {
    const { user, metastorePrincipal, kerberos } = this.config;
    return metastorePrincipal && user === SERVICE_USER ? KerberosLogin.of(kerberos).userName() : user;
  }

  close(): void {
    this.closed = true;
    for (const link of this.links) link.break('the client was closed');
  }

  private send<A, R>(method: Method<A, R>, values: A, timeoutMs: number): Promise<Outcome<R>> {
    const knownOutage = this.lastOutage;
    return this.turns.take(async () => {
      // Otherwise each of hundreds of queued calls would wait out the deadlines in turn.
      if (this.lastOutage && this.lastOutage !== knownOutage) throw this.lastOutage;
      const link = this.takeIdle() ?? (await this.connect());
      try {
        const outcome = await exchange(link, method, values, timeoutMs);
        this.idle.push(link);
        return outcome;
      } catch (error) {
        // A server that went silent here is silent on the idle connections too, and each would cost a deadline.
        if (!link.failure?.includes(HUNG_UP)) for (const other of this.idle) other.break('another connection broke');
        throw error;
      }
    });
  }

  private takeIdle(): Link | undefined {
    while (this.idle.at(-1)?.failure) this.idle.pop();
    return this.idle.pop();
  }

  private async connect(): Promise<Link> {
    const { metastore: addresses, metastoreTls } = this.config;
    const tls = metastoreTls ? await (this.tls ??= secureOptions(this.config.tls)) : undefined;
    const first = this.preferred;
    const failures = [];
    for (let step = 0; step < addresses.length; step++) {
      if (this.closed) throw unreachable(METASTORE, 'any address (the client was closed)');
      const index = (first + step) % addresses.length;
      const link = new Link(METASTORE, addresses[index]);
      this.links.add(link);
      link.socket.once('close', () => this.links.delete(link));
      try {
        await link.connect(tls);
        await this.logIn(link);
        this.preferred = index;
        return link;
      } catch (error) {
        const isOutage = link.failure && hasCode(error, 'unreachable');
        link.break('the login failed');
        if (!isOutage) throw error;
        failures.push(link.failure);
      }
    }
    throw (this.lastOutage = unreachable(METASTORE, failures.join(' or ')));
  }

  private async logIn(link: Link): Promise<void> {
    const { user, metastorePrincipal: principal, kerberos } = this.config;
    if (principal) await logInWithKerberos(link, { kerberos, principal });
    else if (user === SERVICE_USER)
      resultOf(getIdentity.name, await exchange(link, getIdentity, {}, CONNECT_TIMEOUT_MS));
    else resultOf(setUser.name, await exchange(link, setUser, { user, groups: [] }, CONNECT_TIMEOUT_MS));
  }
}

function exchange<A, R>(link: Link, method: Method<A, R>, values: A, timeoutMs: number): Promise<Outcome<R>> {
  return link.exchange(method.encode(values), (received) => method.decode(received), timeoutMs);
}

function resultOf<R>(method: string, outcome: Outcome<R>): R {
  if ('exception' in outcome) throw metastoreError(method, outcome.exception, outcome.message);
  return outcome.result;
}
