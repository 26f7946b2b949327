/** Tickets, cookies, tokens and keys that end while Millrace runs. */
import { copyFileSync } from 'node:fs';
import { pause } from '@millrace/core';
import { Metastore } from '@millrace/hive';
import { WebHdfs } from '@millrace/storage';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, quiet } from '../support/scenario.js';
import { SecuredCluster } from '../support/secured-cluster.js';

const SECONDS = 6;
const cluster = new SecuredCluster();

beforeAll(() =>
  cluster.start({
    'core-site.xml': { 'hadoop.http.authentication.token.validity': 1 },
    'hdfs-site.xml': { 'dfs.namenode.delegation.token.renew-interval': SECONDS * 1000 },
  }),
);
afterAll(() => cluster.remove());

async function clientsOf(instance) {
  const login = await cluster.briefLogin(instance, SECONDS);
  const { hive, hdfs } = cluster.config({ kerberos: login.kerberos });
  const [metastore, files] = [new Metastore(hive, quiet), new WebHdfs(hdfs)];
  onTestFinished(() => Promise.all([metastore.close(), files.close()]));
  const roundTrip = async (text) => {
    await files.write(`/user/etl/${instance}`, [Buffer.from(text)]);
    expect(String(await files.read(`/user/etl/${instance}`))).toBe(text);
  };
  // A DataNode that has just started is slow.
  await eventually(() => roundTrip('first'));
  return { ...login, hive, metastore, files, roundTrip };
}

/** The servers' clocks are this one, so all that was held has ended after it. */
const outlive = () => pause((SECONDS + 1) * 1000);

async function tokenCount() {
  const { beans } = await cluster.asSuperuser('GET', '/jmx?qry=Hadoop:service=NameNode,name=FSNamesystem');
  return beans[0].CurrentTokensCount;
}

test('after all has ended, old connections go on and new ones log in', async () => {
  const { hive, metastore, roundTrip, tickets } = await clientsOf('idle');
  await metastore.ping();
  const before = tickets();
  await outlive();
  await metastore.ping();
  expect(tickets()).toBe(before);
  await roundTrip('later');
  const another = new Metastore(hive, quiet);
  await another.ping().finally(() => another.close());
  expect(tickets()).toBeGreaterThan(before);
});

test('many files share a delegation token', async () => {
  const { files } = await clientsOf('many');
  const before = await tokenCount();
  await Promise.all(Array.from({ length: 40 }, (_, n) => eventually(() => files.write(`/user/etl/many-${n}`, []))));
  expect((await tokenCount()) - before).toBeLessThan(10);
});

test('an outage of the KDC is waited for', async () => {
  const { files } = await clientsOf('outage');
  await cluster.kdc.stop();
  onTestFinished(() => cluster.kdc.start());
  await outlive();
  await expect(files.ping()).rejects.toMatchObject({ code: 'unreachable', message: expect.stringContaining('KDC') });
  await cluster.kdc.start();
  await files.ping();
});

test('a keytab that is replaced is read again', async () => {
  const { files, kerberos } = await clientsOf('rotated');
  const fresh = `${kerberos.keytab}.new`;
  await cluster.kdc.admin('ktadd', '-k', fresh, kerberos.principal);
  await outlive();
  await expect(files.ping()).rejects.toMatchObject({ code: 'access-denied' });
  copyFileSync(fresh, kerberos.keytab);
  await files.ping();
});

test('a ticket cache that has ended asks for kinit, and is read again after it', async () => {
  const { kerberos } = await cluster.briefLogin('cached', SECONDS);
  const kinit = async () => (process.env.KRB5CCNAME = await cluster.kdc.kinit(kerberos.principal, kerberos.keytab));
  const files = new WebHdfs(cluster.config({ kerberos: undefined }).hdfs);
  onTestFinished(() => files.close());
  await kinit();
  await outlive();
  const asksForKinit = { message: expect.stringContaining('expired'), remedy: expect.stringContaining('kinit') };
  await expect(files.ping()).rejects.toMatchObject(asksForKinit);
  await kinit();
  await files.ping();
});
