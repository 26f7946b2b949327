/** Mutual TLS and Java's stores, by a proxy in front of the stack: Hive cannot ask for a client certificate. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createServer } from 'node:tls';
import { parseConfig } from '@millrace/config';
import { HiveServer, Metastore } from '@millrace/hive';
import { javaPath, STACK_CONFIG } from '@millrace/stack';
import { WebHdfs } from '@millrace/storage';
import { afterAll, expect, test } from 'vitest';
import { Authority, pkcs12, STORE_PASSWORD } from '../support/certificate.js';
import { quiet } from '../support/scenario.js';
import { HIVE, uniqueName } from '../support/warehouse.js';

const ca = new Authority();
const [identity, client] = [ca.server(['localhost']), ca.client('etl')];
const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
afterAll(() => rmSync(folder, { recursive: true }));

writeFileSync(join(folder, 'ca.pem'), ca.cert);
writeFileSync(join(folder, 'key.p12'), pkcs12(client));
const keytool = join(dirname(await javaPath()), 'keytool');
for (const line of [
  `-importcert -noprompt -file ca.pem -storetype JKS -keystore trust.jks -storepass ${STORE_PASSWORD}`,
  `-importkeystore -srckeystore key.p12 -srcstorepass ${STORE_PASSWORD} -deststoretype JKS -destkeystore key.jks -storepass ${STORE_PASSWORD}`,
]) {
  execFileSync(keytool, ['-J-XX:TieredStopAtLevel=1', ...line.split(' ')], { cwd: folder, stdio: 'pipe' });
}

async function inFrontOf(port) {
  const server = createServer({ ...identity, requestCert: true }, (socket) => {
    const target = connect(port, '127.0.0.1');
    for (const end of [socket, target]) end.on('error', () => {}).on('close', () => [socket.end(), target.end()]);
    socket.pipe(target).pipe(socket);
  });
  afterAll(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}
const [metastorePort, serverPort, nameNodePort] = await Promise.all(
  [HIVE.metastore[0].port, HIVE.server.port, new URL(STACK_CONFIG.hdfs.urls[0]).port].map(inFrontOf),
);

const parse = (sections) => parseConfig(JSON.stringify(sections), 'test', { env: {}, directory: folder });

async function select({ host = 'localhost', options = '', tls }) {
  const server = `jdbc:hive2://${host}:${serverPort}/;ssl=true;${options}`;
  const session = await HiveServer.connect(parse({ hive: { ...STACK_CONFIG.hive, server, tls } }).hive);
  return session.rows('SET system:file.separator').finally(() => session.close());
}

function ping({ host = 'localhost', tls }) {
  const { hive } = parse({ hive: { metastore: `thrift://${host}:${metastorePort}`, metastoreTls: true, tls } });
  const metastore = new Metastore(hive, quiet);
  return metastore.ping().finally(() => metastore.close());
}

test.each([
  ['HiveServer2', select],
  ['the metastore', ping],
])('%s is verified, and is shown the client certificate', async (_, call) => {
  await call({ tls: client });
  await call({ tls: { ...client, verify: 'ca' }, host: '127.0.0.1' });
  const refused = (text) => ({ code: 'access-denied', message: expect.stringContaining(text) });
  await expect(call({ tls: client, host: '127.0.0.1' })).rejects.toMatchObject(refused('for another name'));
  await expect(call({ tls: { ...client, ca: undefined } })).rejects.toMatchObject(refused('not trusted'));
  await expect(call({ tls: { ca: ca.cert } })).rejects.toMatchObject(refused('refused the TLS handshake'));
  await expect(call({ tls: { ...client, key: identity.key } })).rejects.toMatchObject(refused('this key'));
});

test.each(['key.jks', 'key.p12'])("a URL's trust store and %s are read", async (file) => {
  const stores = `sslTrustStore=${folder}/trust.jks;sslKeyStore=${folder}/${file}`;
  expect(await select({ options: `${stores};keyStorePassword=${STORE_PASSWORD}` })).toHaveLength(1);
  const error = await select({ options: `${stores};keyStorePassword=pl4nted` }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'bad-config', message: expect.stringContaining(file) });
  expect(error.message).not.toContain('pl4nted');
});

test('a NameNode with TLS is not followed to a DataNode without', async () => {
  const files = new WebHdfs(parse({ hdfs: { urls: `https://localhost:${nameNodePort}`, tls: client } }).hdfs);
  const path = `/tmp/${uniqueName('tls')}`;
  await expect(files.write(path, [Buffer.from('row')])).rejects.toThrow(/sent on to http:.* has no TLS/);
  expect(await files.status(path).finally(() => files.close())).toBeUndefined();
});
