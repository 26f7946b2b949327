import { MillraceError } from '@millrace/core';
import { z } from 'zod';
import { parsed } from './scalars.js';

const pem = parsed('PEM text, such as ${file:/path/to/file.pem}', (value) =>
  value.includes('-----BEGIN ') ? value : undefined,
);

export const tlsSchema = z
  .strictObject({
    ca: pem
      .optional()
      .describe("The authority that signed the server's certificate. Left out: those that Node trusts."),
    cert: pem.optional().describe('A client certificate.'),
    key: pem.optional().describe("The client certificate's private key."),
    verify: z
      .enum(['identity', 'ca', 'none'])
      .optional()
      .describe('`identity`, the default, checks the signature and the host name; `ca` only the signature.'),
  })
  .refine(({ cert, key }) => !cert === !key, 'expected both cert and key, or neither');
export type TlsConfig = z.output<typeof tlsSchema>;

export interface TlsOptions extends Omit<TlsConfig, 'verify'> {
  readonly rejectUnauthorized: boolean;
  readonly checkServerIdentity?: () => undefined;
}

/** For Node's `tls.connect` and `https.Agent`. */
export function tlsOptions({ verify = 'identity', ...files }: TlsConfig = {}): TlsOptions {
  const anyName = verify !== 'identity' && { checkServerIdentity: () => undefined };
  return { ...files, rejectUnauthorized: verify !== 'none', ...anyName };
}

/** By Node's or OpenSSL's code; the first that matches holds. `$` is the section of the config. */
const TLS_FAULTS: readonly (readonly [code: RegExp, what: string, remedy: string])[] = [
  [
    /^ERR_OSSL_/,
    'cannot be called with this key and certificate',
    'Give $.tls.key the unencrypted private key of $.tls.cert, both as PEM.',
  ],
  [
    /^ERR_TLS_CERT_ALTNAME/,
    'has a certificate for another name',
    'Use a name that its certificate holds, or set $.tls.verify to ca.',
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, 'has a certificate that is not valid now', 'Renew it, or correct this clock.'],
  [
    /ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|HANDSHAKE_FAILURE)$/,
    'refused the TLS handshake',
    'If it wants a client certificate, give $.tls.cert and $.tls.key one that it trusts.',
  ],
  [
    /^(?!ERR_)\w*(CERT|UNABLE_TO_VERIFY|INVALID_CA|INVALID_PURPOSE)/,
    'has a certificate that is not trusted',
    'Set $.tls.ca to the authority that signed it.',
  ],
  [
    /^(EPROTO|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|UNSUPPORTED_PROTOCOL|\w*PROTOCOL_VERSION))$/,
    'does not speak TLS 1.2 or later',
    'Point $ at a port that does.',
  ],
];

/** What a TLS fault that would only repeat means to the user; nothing for any other error. `server` starts a sentence. */
export function tlsRefusal(error: unknown, server: string, section: string): MillraceError | undefined {
  const { code = '', message = '', reason } = error as { code?: unknown; message?: string; reason?: string };
  // A fault that shows during a write has only EPROTO, and OpenSSL's reason in its message.
  const detail = reason ?? /:SSL routines:\w*:([^:]+)/.exec(message)?.[1] ?? message;
  const name = code === 'EPROTO' && /alert/.test(detail) ? detail.toUpperCase().replaceAll(' ', '_') : String(code);
  const [, what, remedy] = TLS_FAULTS.find(([pattern]) => pattern.test(name)) ?? [];
  if (!remedy) return undefined;
  return new MillraceError('access-denied', `${server} ${what} (${detail.trim()}).`, remedy.replaceAll('$', section));
}
