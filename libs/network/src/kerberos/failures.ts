import type { KerberosConfig } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import { GssError } from './gssapi.js';

// From krb5.h, where the protocol's own error numbers count up from a base.
const BASE = -1_765_328_384;
const SERVER_UNKNOWN = BASE + 7;
const SERVICE_UNAVAILABLE = BASE + 29;
const TICKET_EXPIRED = BASE + 32;
const CLOCK_SKEW = BASE + 37;
const KDC_UNREACHABLE = BASE + 156;
const KDC_UNRESOLVED = BASE + 220;
const REALM_UNKNOWN = BASE + 154;
/** The library says these of any principal that it has no keys or tickets for. */
const NO_CREDENTIALS = [BASE + 141, BASE + 195];
/** A major status. */
const CREDENTIALS_EXPIRED = 11 << 16;

export function isExpiry(error: unknown): boolean {
  return error instanceof GssError && (error.minor === TICKET_EXPIRED || error.major === CREDENTIALS_EXPIRED);
}

export function isUnknownServer(error: unknown): boolean {
  return error instanceof GssError && error.minor === SERVER_UNKNOWN;
}

/** `wanted` is the server whose ticket was asked for. */
export function kerberosFailure(error: unknown, config: KerberosConfig | undefined, wanted?: string): unknown {
  if (!(error instanceof GssError)) return error;
  const lacking = config ? 'the keytab holds no key of that principal' : 'the ticket cache is empty or absent';
  const cause = NO_CREDENTIALS.includes(error.minor) ? lacking : error.message;
  const message = `Kerberos gave ${config?.principal ?? 'this user'} no ticket${wanted ? ` for ${wanted}` : ''}: ${cause}.`;
  const checkRealm = 'Check that the KDC runs, and that /etc/krb5.conf, or the file in KRB5_CONFIG, names it.';
  if ([KDC_UNREACHABLE, KDC_UNRESOLVED, SERVICE_UNAVAILABLE].includes(error.minor)) {
    return new MillraceError('unreachable', message, checkRealm);
  }
  const remedies: Readonly<Record<number, string | undefined>> = {
    [REALM_UNKNOWN]: checkRealm,
    [SERVER_UNKNOWN]: "Correct the server's principal, or call the server by the full name that its principal holds.",
    [CLOCK_SKEW]: "Set this machine's clock by the KDC's.",
  };
  const logIn = config
    ? `Check kerberos.principal, and that ${config.keytab} holds its current keys; klist -k lists them.`
    : 'Run kinit, or give the config `kerberos: { principal, keytab }`.';
  return new MillraceError('access-denied', message, remedies[error.minor] ?? logIn);
}
