/** What HDFS, Hive and Impala share of TLS and Kerberos. */
import { z } from 'zod';
import { parsed, text } from './scalars.js';
import type { TlsConfig } from './tls.js';

export const SERVICE_PRINCIPAL = /^[^\s/@]+\/[^\s/@]+(@[^\s/@]+)?$/;

export const servicePrincipal = parsed('service/host@REALM, where the host may be _HOST', (value) =>
  SERVICE_PRINCIPAL.test(value) ? value : undefined,
);

export const kerberosSchema = z.strictObject({
  principal: parsed('name@REALM or name/host@REALM', (value) =>
    /^[^\s@]+(@[^\s@]+)?$/.test(value) ? value : undefined,
  ).describe("Who logs in to HDFS, Hive and Impala. Without this section, `kinit`'s ticket cache is used."),
  keytab: text.describe("The path of the principal's keytab. [Tickets are renewed](security.md#kerberos) from it."),
});
export type KerberosConfig = z.output<typeof kerberosSchema>;

/** A file in Java's JKS or PKCS12 format. */
export interface KeyStore {
  readonly path: string;
  readonly password?: string;
  readonly keyPassword?: string;
}

/** JDBC URLs and Hadoop's files name stores. `ca` wins over the one, and `cert` over the other. */
export interface JavaTls extends TlsConfig {
  readonly trustStore?: KeyStore;
  readonly keyStore?: KeyStore;
}

/** What a section holds once the `kerberos` section and Hadoop's files are joined to it. */
export interface Secured {
  readonly kerberos?: KerberosConfig;
  readonly tls?: JavaTls;
}

/** SASL's qualities of protection, from the weakest. */
export const PROTECTIONS = ['auth', 'auth-int', 'auth-conf'] as const;
export type Protection = (typeof PROTECTIONS)[number];

/** Leaves out the keys with no value, so that spreading the result overrides nothing by them. */
export function defined<T extends object>(values: T): T {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;
}
