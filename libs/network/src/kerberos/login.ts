import { randomUUID } from 'node:crypto';
import { access, constants } from 'node:fs/promises';
import type { KerberosConfig } from '@millrace/config';
import { messageOf, MillraceError, Turns } from '@millrace/core';
import { KERBEROS_MECHANISM, KerberosContext } from './context.js';
import { isExpiry, isUnknownServer, kerberosFailure } from './failures.js';
import { Gssapi, input, type Output, type Pointer } from './gssapi.js';

/** 1.2.840.113554.1.2.2.1 and 1.2.840.113554.1.2.1.4. */
const PRINCIPAL_NAME = input(Buffer.from('2a864886f71201020201', 'hex'));
const SERVICE_AT_HOST = input(Buffer.from('2a864886f71201020104', 'hex'));
const INITIATE = 1;

const newCache = (): string => `MEMORY:millrace-${randomUUID()}`;

export interface Begun {
  readonly context: KerberosContext;
  readonly token: Buffer;
}

/**
 * The tickets of one principal. A keytab's are kept in memory, and the library gets new ones when half their life is
 * over. With no keytab, the default cache is read at each login, so a later kinit counts.
 */
export class KerberosLogin {
  private static readonly known = new Map<string, KerberosLogin>();
  /** A renewal empties the cache first, and a silent KDC should hold up only one of Node's threads. */
  private readonly turns = new Turns();
  private cache = newCache();
  private user: string | undefined;

  private constructor(private readonly config: KerberosConfig | undefined) {}

  static of(config: KerberosConfig | undefined): KerberosLogin {
    const { known } = KerberosLogin;
    const key = JSON.stringify([config?.principal, config?.keytab]);
    return known.get(key) ?? known.set(key, new KerberosLogin(config)).get(key)!;
  }

  /** The principal's first part, which is its user by Hadoop's default rule. */
  async userName(): Promise<string> {
    this.user ??= this.config?.principal ?? (await this.withCredentials(undefined, principalOf));
    return this.user.split(/[/@]/, 1)[0];
  }

  /** `_HOST` in `principal` stands for `host`. The caller releases the context. */
  begin(principal: string, host: string): Promise<Begun> {
    const [service, instance, realm] = principal.split(/[/@]/);
    const exact = principal.replace('/_HOST', () => `/${host.toLowerCase()}`);
    // krb5.conf then decides the host's canonical name and its realm, as it does for Hadoop's clients.
    const hostBased = `${service}@${instance === '_HOST' ? host : instance}`;
    return this.withCredentials(exact, async (gss, credentials) => {
      if (!realm) return beginWith(gss, credentials, nameOf(gss, hostBased, SERVICE_AT_HOST));
      try {
        return await beginWith(gss, credentials, nameOf(gss, exact, PRINCIPAL_NAME));
      } catch (error) {
        if (instance !== '_HOST' || !isUnknownServer(error)) throw error;
        return beginWith(gss, credentials, nameOf(gss, hostBased, SERVICE_AT_HOST));
      }
    });
  }

  /** For HTTP, where the first token is the whole login. */
  async token(principal: string, host: string): Promise<Buffer> {
    const { context, token } = await this.begin(principal, host);
    context.release();
    return token;
  }

  private withCredentials<T>(
    wanted: string | undefined,
    use: (gss: Gssapi, credentials: Pointer) => T | Promise<T>,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const gss = Gssapi.load();
      const credentials = await this.acquire(gss);
      try {
        return await use(gss, credentials[0]);
      } finally {
        gss.call('release_cred', credentials);
      }
    };
    // After a failed renewal the library keeps the old ticket, hides the cause, and waits 30 s to try again.
    const afresh = (error: unknown): Promise<T> => {
      if (!this.config || !isExpiry(error)) throw error;
      this.cache = newCache();
      return attempt();
    };
    return this.turns
      .take(() => attempt().catch(afresh))
      .catch((error: unknown) => Promise.reject(kerberosFailure(error, this.config, wanted)));
  }

  private async acquire(gss: Gssapi): Promise<[Pointer]> {
    const { config } = this;
    if (config) await requireReadable(config.keytab);
    const name: [Pointer] = config ? nameOf(gss, config.principal, PRINCIPAL_NAME) : [null];
    const elements = config && [
      { key: 'client_keytab', value: `FILE:${config.keytab}` },
      { key: 'ccache', value: this.cache },
    ];
    const store = elements ? { count: elements.length, elements } : null;
    const mechanisms = { count: 1, elements: KERBEROS_MECHANISM };
    const credentials: [Pointer] = [null];
    try {
      await gss.callAside('acquire_cred_from', name[0], 0, mechanisms, INITIATE, store, credentials, null, null);
      return credentials;
    } finally {
      if (name[0]) gss.call('release_name', name);
    }
  }
}

async function requireReadable(keytab: string): Promise<void> {
  await access(keytab, constants.R_OK).catch((error: unknown) => {
    const remedy = 'Give kerberos.keytab the path of a keytab that this user may read.';
    throw new MillraceError('bad-config', `The keytab cannot be read: ${messageOf(error)}.`, remedy);
  });
}

function nameOf(gss: Gssapi, text: string, type: object): [Pointer] {
  const name: [Pointer] = [null];
  gss.call('import_name', input(Buffer.from(text)), type, name);
  return name;
}

function principalOf(gss: Gssapi, credentials: Pointer): string {
  const [name, text]: [[Pointer], Output] = [[null], {}];
  gss.call('inquire_cred', credentials, name, null, null, null);
  gss.call('display_name', name[0], text, null);
  gss.call('release_name', name);
  return gss.take(text).toString();
}

async function beginWith(gss: Gssapi, credentials: Pointer, server: [Pointer]): Promise<Begun> {
  const context = new KerberosContext(gss, server);
  try {
    return { context, token: await context.step(undefined, credentials) };
  } catch (error) {
    context.release();
    throw error;
  }
}
