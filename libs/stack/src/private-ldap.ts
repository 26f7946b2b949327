import { mkdir, writeFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { runCommand } from './commands.js';
import { debianPackages } from './downloads/debian.js';
import { createOnce } from './native/recipe.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { isListening, LOOPBACK } from './probes.js';

const BASE = 'dc=millrace';

const slapd = debianPackages('slapd', ['slapd', 'libldap-2.5-0', 'libltdl7', 'libsasl2-2', 'libwrap0']);

export interface PrivateLdap extends PrivateServer {
  readonly url: string;
  /** Each user is `uid=NAME` under it. */
  readonly base: string;
}

function entries(passwords: Readonly<Record<string, string>>): string {
  const users = Object.entries(passwords).map(
    ([user, password]) =>
      `dn: uid=${user},${BASE}\nobjectClass: account\nobjectClass: simpleSecurityObject\nuid: ${user}\n` +
      `userPassword:: ${Buffer.from(password).toString('base64')}\n`,
  );
  return [`dn: ${BASE}\nobjectClass: domain\ndc: millrace\n`, ...users].join('\n');
}

/** Starts a throwaway OpenLDAP on loopback. */
export async function startLdap(passwords: Readonly<Record<string, string>>): Promise<PrivateLdap> {
  const [root, port] = await Promise.all([slapd(), getPort({ host: LOOPBACK })]);
  const url = `ldap://${LOOPBACK}:${port}`;
  const server = await startPrivately({
    name: 'ldap',
    port,
    launch: async (daemon) => {
      const [config, users, storage] = ['slapd.conf', 'users.ldif', 'storage'].map((name) => join(daemon.folder, name));
      const schemas = ['core', 'cosine'].map((name) => `include ${root}/etc/ldap/schema/${name}.schema`);
      await writeFile(config, [...schemas, 'database ldif', `suffix ${BASE}`, `directory ${storage}`, ''].join('\n'));
      const program = join(root, 'usr/sbin/slapd');
      const env = { LD_LIBRARY_PATH: join(root, `usr/lib/${machine()}-linux-gnu`) };
      await createOnce(storage, async () => {
        await Promise.all([mkdir(storage), writeFile(users, entries(passwords))]);
        await runCommand([program, '-T', 'add', '-f', config, '-l', users], { log: daemon.log, env });
      });
      await daemon.start([program, '-f', config, '-h', url, '-d', 'stats'], env);
    },
    isReady: () => isListening(port),
  });
  return { ...server, url, base: BASE };
}
