import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig } from '@millrace/config';
import { Metastore } from '@millrace/hive';
import { HttpClient, HttpLogin, KerberosLogin } from '@millrace/network';
import { REALM, SecuredHadoop, startKdc, startMysql } from '@millrace/stack';
import { expect, vi } from 'vitest';
import { Authority, pkcs12, STORE_PASSWORD } from './certificate.js';
import { MillraceProcess } from './millrace-process.js';
import { quiet } from './scenario.js';

export const HIVE_PRINCIPAL = `hive/_HOST@${REALM}`;

/** A KDC, MySQL with TLS, and HDFS and Hive behind both. `etl` is an ordinary account, with only a home in HDFS. */
export class SecuredCluster {
  folder = mkdtempSync(join(tmpdir(), 'millrace-secured-'));
  conf = join(this.folder, 'conf');
  ca = new Authority();
  identity = this.ca.server();
  tls = this.ca.client('etl');
  http = new HttpClient(this.tls);

  /** `settings` are by site file. HiveServer2 is left to the test. */
  async start(settings = {}) {
    const pems = Object.entries(this.identity).map(([name, pem]) => [`ssl-${name}`, this.write(`${name}.pem`, pem)]);
    const started = await Promise.all([
      startKdc(),
      startMysql({ settings: Object.fromEntries(pems) }),
      this.ca.trustStore(),
    ]);
    const [kdc, mysql, trustStore] = started;
    Object.assign(this, { kdc, mysql });
    // The library reads it, in this process and in those that it starts.
    process.env.KRB5_CONFIG = kdc.config;
    this.kerberos = { principal: `etl@${REALM}`, keytab: await kdc.addPrincipals('etl') };
    mkdirSync(this.conf);
    const stores = { keyStore: pkcs12(this.identity), trustStore, storePassword: STORE_PASSWORD };
    const options = { kdc, folder: this.conf, mysqlPort: mysql.port, settings, ...stores };
    const hadoop = (this.hadoop = await SecuredHadoop.configure(options));
    this.ports = hadoop.ports;
    await hadoop.startNameNode();
    await Promise.all([hadoop.startDataNode(), this.layOut().then(() => hadoop.startMetastore())]);
  }

  async layOut() {
    await vi.waitFor(() => this.directory('/tmp', 'hdfs', '1777'), { timeout: 120_000, interval: 200 });
    for (const path of ['', '/managed', '/external']) await this.directory(`/warehouse${path}`, 'hive');
    await this.directory('/user/etl', 'etl');
  }

  write(name, content) {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /** The sections of a config by which `etl` reaches the cluster. */
  get sections() {
    const { ports, tls, kerberos } = this;
    const server = `jdbc:hive2://localhost:${ports.hiveServer}/;ssl=true;principal=${HIVE_PRINCIPAL}`;
    const metastore = { metastore: `thrift://localhost:${ports.metastore}`, metastorePrincipal: HIVE_PRINCIPAL };
    return {
      kerberos,
      hdfs: { urls: `https://localhost:${ports.web}`, tls },
      hive: { ...metastore, metastoreTls: true, server, tls },
    };
  }

  /** Those, parsed, with `changes` to each. */
  config(changes = {}, env = {}) {
    const sections = { ...this.sections };
    for (const [name, keys] of Object.entries(changes)) sections[name] = keys && { ...sections[name], ...keys };
    return parseConfig(JSON.stringify(sections), 'test', { env, directory: this.folder });
  }

  /** Another principal of the user `etl`, whose tickets end soon. `tickets` counts those that the KDC has given it. */
  async briefLogin(instance, seconds) {
    const principal = `etl/${instance}@${REALM}`;
    const keytab = await this.kdc.addPrincipals(principal);
    await this.kdc.admin('modprinc', '-maxlife', `${seconds} seconds`, principal);
    const issued = new RegExp(`AS_REQ.*ISSUE.* ${principal} for`, 'g');
    const tickets = () => readFileSync(this.kdc.log, 'utf8').match(issued)?.length ?? 0;
    return { kerberos: { principal, keytab }, tickets };
  }

  /** A tool with no config, as a Sqoop job runs: with Hadoop's files, after kinit. */
  async tool(line, ...more) {
    this.cache ??= await this.kdc.kinit(this.kerberos.principal, this.kerberos.keytab);
    const env = { HOME: this.folder, HADOOP_CONF_DIR: this.conf, KRB5CCNAME: this.cache };
    const ended = await new MillraceProcess([...line.split(' '), ...more], env).ended;
    expect(ended.code, ended.stderr).toBe(0);
    return ended;
  }

  serviceLogin(service) {
    return { principal: `${service}/localhost@${REALM}`, keytab: this.hadoop.keytab };
  }

  /** What docs/privileges.md has an administrator do for each database. */
  async grantDatabase(name) {
    const admin = new Metastore(this.config({ kerberos: this.serviceLogin('hive') }).hive, quiet);
    await admin.ensureDatabase(name).finally(() => admin.close());
    for (const kind of ['managed', 'external']) await this.directory(`/warehouse/${kind}/${name}.db`, 'etl');
  }

  /** A call to the NameNode. */
  async asSuperuser(method, resource) {
    const url = new URL(`https://localhost:${this.ports.web}${resource}`);
    const login = new HttpLogin({ login: KerberosLogin.of(this.serviceLogin('hdfs')), principal: 'HTTP/_HOST' }, true);
    const { status, body } = await login.send(url, (headers) => this.http.send(method, url, undefined, headers));
    expect(status, body.toString()).toBe(200);
    return body.length > 0 ? JSON.parse(body.toString()) : undefined;
  }

  async directory(path, owner, permission = '755') {
    await this.asSuperuser('PUT', `/webhdfs/v1${path}?op=MKDIRS&permission=${permission}`);
    await this.asSuperuser('PUT', `/webhdfs/v1${path}?op=SETOWNER&owner=${owner}`);
  }

  async remove() {
    this.http.close();
    await Promise.all([this.hadoop?.remove(), this.mysql?.remove(), this.kdc?.remove()]);
    rmSync(this.folder, { recursive: true });
  }
}
