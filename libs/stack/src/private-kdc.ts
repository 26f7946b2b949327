import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import { runCommand } from './commands.js';
import { condaPackages } from './downloads/conda.js';
import { createOnce } from './native/recipe.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { isListening, LOOPBACK } from './probes.js';

export const REALM = 'MILLRACE.TEST';

const krb5 = condaPackages('krb5', ['krb5=1.22.2']);

export interface PrivateKdc extends PrivateServer {
  /** The path of krb5.conf. It has clients ask this KDC alone, and DNS nothing. */
  readonly config: string;
  /** It has a line for each ticket. */
  readonly log: string;
  /** Runs one command of kadmin. */
  admin(...command: string[]): Promise<void>;
  /** Adds principals, and gives the path of a keytab with their keys. */
  addPrincipals(...names: string[]): Promise<string>;
  /** Gives the name of a new ticket cache. */
  kinit(principal: string, keytab: string): Promise<string>;
}

function settings(folder: string, port: number): string {
  const address = `${LOOPBACK}:${port}`;
  return `[libdefaults]
default_realm = ${REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_uri_lookup = false
dns_canonicalize_hostname = false
rdns = false
qualify_shortname = ""
udp_preference_limit = 1
default_ccache_name = FILE:${folder}/no-tickets
[realms]
${REALM} = {
  kdc = ${address}
  kdc_listen = ${address}
  kdc_tcp_listen = ${address}
  database_name = ${folder}/storage
  key_stash_file = ${folder}/stash
}
[logging]
kdc = STDERR
`;
}

/** Starts a throwaway MIT KDC on loopback. */
export async function startKdc(): Promise<PrivateKdc> {
  const [base, port] = await Promise.all([krb5(), getPort({ host: LOOPBACK })]);
  let [folder, config, log] = ['', '', ''];
  const env = (): Record<string, string> => ({ KRB5_CONFIG: config, KRB5_KDC_PROFILE: config });
  const run = (program: string, ...args: string[]): Promise<void> =>
    runCommand([join(base, program), ...args], { log, env: env() });
  const server = await startPrivately({
    name: 'kdc',
    port,
    launch: async (daemon) => {
      [folder, config, log] = [daemon.folder, join(daemon.folder, 'krb5.conf'), daemon.log];
      await writeFile(config, settings(folder, port));
      await createOnce(join(folder, 'storage'), () => run('sbin/kdb5_util', '-P', randomUUID(), 'create', '-s'));
      await daemon.start([join(base, 'sbin/krb5kdc'), '-n', '-P', join(folder, 'kdc.pid')], env());
    },
    isReady: () => isListening(port),
  });
  const admin = (...command: string[]): Promise<void> => run('sbin/kadmin.local', '-p', 'admin', ...command);
  return {
    ...server,
    config,
    log,
    admin,
    async addPrincipals(...names) {
      const keytab = join(folder, `${randomUUID()}.keytab`);
      for (const name of names) await admin('addprinc', '-randkey', '+requires_preauth', name);
      await admin('ktadd', '-k', keytab, ...names);
      return keytab;
    },
    async kinit(principal, keytab) {
      const cache = `FILE:${join(folder, randomUUID())}`;
      await run('bin/kinit', '-k', '-t', keytab, '-c', cache, principal);
      return cache;
    },
  };
}
