import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { javaPath } from '@millrace/stack';

/** Of every PKCS12 store, and of the key in it. */
export const STORE_PASSWORD = 'store-password';

/** As PEM. `ca` signed `cert`. */
export interface Identity {
  readonly key: string;
  readonly cert: string;
  readonly ca: string;
}

/** Runs `command` in a throwaway folder that holds `inputs`, and reads the files `outputs`. */
function make([program, ...args]: string[], inputs: Record<string, string>, outputs: string[]): Buffer[] {
  const cwd = mkdtempSync(join(tmpdir(), 'millrace-certificate-'));
  try {
    for (const [name, text] of Object.entries(inputs)) writeFileSync(join(cwd, name), text);
    execFileSync(program, args, { cwd, stdio: 'pipe' });
    return outputs.map((name) => readFileSync(join(cwd, name)));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

function certify(name: string, extensions: string[], signer?: Omit<Identity, 'ca'>): Omit<Identity, 'ca'> {
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', `/CN=${name}`, '-days', '30'];
  const signing = signer ? ['-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'] : [];
  const added = extensions.flatMap((extension) => ['-addext', extension]);
  const command = ['openssl', ...request, ...signing, ...added, '-keyout', 'key', '-out', 'cert'];
  const inputs: Record<string, string> = signer ? { 'ca.pem': signer.cert, 'ca.key': signer.key } : {};
  const [key, cert] = make(command, inputs, ['key', 'cert']).map(String);
  return { key, cert };
}

const namesOf = (hosts: readonly string[]): string =>
  `subjectAltName=${hosts.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`).join(',')}`;

/** A key and a certificate that vouches for itself, in one PEM text. */
export function selfSigned(host: string): string {
  const { key, cert } = certify(host, [namesOf([host])]);
  return key + cert;
}

/** A certificate authority that nobody trusts until told to. */
export class Authority {
  private readonly root = certify(`Test CA ${randomBytes(4).toString('hex')}`, ['keyUsage=critical,keyCertSign']);
  readonly cert = this.root.cert;

  /** Servers also call each other, so it serves as a client's too. */
  server(hosts: readonly string[] = ['localhost', '127.0.0.1']): Identity {
    const extensions = [namesOf(hosts), 'extendedKeyUsage=serverAuth,clientAuth'];
    return { ...certify(hosts[0], extensions, this.root), ca: this.cert };
  }

  /** Its subject is `CN=<name>`. */
  client(name: string): Identity {
    return { ...certify(name, ['extendedKeyUsage=clientAuth'], this.root), ca: this.cert };
  }

  /** PKCS12. Java trusts only entries with a mark that OpenSSL cannot set before 3.2. */
  async trustStore(): Promise<Buffer> {
    const keytool = join(dirname(await javaPath()), 'keytool');
    const store = ['-keystore', 'store', '-storetype', 'PKCS12', '-storepass', STORE_PASSWORD];
    return make([keytool, '-importcert', '-noprompt', '-file', 'ca', ...store], { ca: this.cert }, ['store'])[0];
  }
}

/** A key store for Java. */
export function pkcs12({ key, cert, ca }: Identity): Buffer {
  const files = ['-inkey', 'key', '-in', 'cert', '-certfile', 'ca', '-out', 'store'];
  const command = ['openssl', 'pkcs12', '-export', ...files, '-passout', `pass:${STORE_PASSWORD}`];
  return make(command, { key, cert, ca }, ['store'])[0];
}
