import { readFile } from 'node:fs/promises';
import type { ConnectionOptions } from 'node:tls';
import { type JavaTls, type KeyStore, tlsOptions } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';

const JKS_MAGIC = 0xfeedfeed;

interface Entry {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** Node's options for TLS, with what Java's stores hold. */
export async function secureOptions({ trustStore, keyStore, ...tls }: JavaTls = {}): Promise<ConnectionOptions> {
  return {
    ...tlsOptions(tls),
    ...(trustStore && !tls.ca && (await opened(trustStore, trusted))),
    ...(keyStore && !tls.cert && (await opened(keyStore, identity))),
  };
}

async function opened(
  store: KeyStore,
  read: (bytes: Buffer, store: KeyStore) => Promise<ConnectionOptions>,
): Promise<ConnectionOptions> {
  try {
    return await read(await readFile(store.path), store);
  } catch (error) {
    throw new MillraceError(
      'bad-config',
      `The Java key store ${store.path} cannot be read: ${messageOf(error).replace(/\.$/, '')}.`,
      'Check its path and password, and that it is JKS or PKCS12; or give `tls.ca`, `tls.cert` and `tls.key` as PEM.',
    );
  }
}

async function entriesOf(bytes: Buffer, { password = '', keyPassword }: KeyStore): Promise<Entry[]> {
  const { default: jks } = await import('jks-js');
  return Object.values(jks.toPem(bytes, password, keyPassword));
}

async function trusted(bytes: Buffer, store: KeyStore): Promise<ConnectionOptions> {
  const ca = (await entriesOf(bytes, store)).flatMap((entry) => entry.ca ?? entry.cert ?? []);
  if (ca.length === 0) throw new Error('it holds no certificate');
  return { ca };
}

async function identity(bytes: Buffer, store: KeyStore): Promise<ConnectionOptions> {
  if (bytes.readUInt32BE() !== JKS_MAGIC) {
    const options = { pfx: bytes, passphrase: store.password };
    // A wrong password is told here, and not by each connection.
    (await import('node:tls')).createSecureContext(options);
    return options;
  }
  const { cert, key } = (await entriesOf(bytes, store)).find((entry) => entry.key) ?? {};
  if (!key) throw new Error('it holds no private key');
  return { cert, key };
}
