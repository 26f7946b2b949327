import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inspect } from 'node:util';
import { ContainerClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import { type StorageConfig, storageSettings } from '@millrace/config';
import { accountSignature, startAzurite, startSeaweedFs } from '@millrace/stack';
import { Storage } from '@millrace/storage';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openContainer } from '../../libs/storage/src/objects/azure.js';
import { openGcs } from '../../libs/storage/src/objects/gcs.js';
import { ObjectStore } from '../../libs/storage/src/objects/object-store.js';
import { S3Bucket } from '../../libs/storage/src/objects/s3.js';
import { storeContract } from '../../libs/storage/test/contract.js';
import { startGcsMock } from '../support/gcs-mock.js';
import { closedPort, TcpProxy } from '../support/proxy.js';

const [s3, azure, gcs] = await Promise.all([startSeaweedFs(), startAzurite(), startGcsMock()]);
afterAll(() => Promise.all([s3, azure, gcs].map((server) => server.remove())));

const open = (storage: StorageConfig, options: Record<string, string> = {}) =>
  new Storage(storageSettings({ storage }, new Map(Object.entries(options)), {}));
const text = (content: string) => [Buffer.from(content)];

function openForTest(...settings: Parameters<typeof open>) {
  const files = open(...settings);
  onTestFinished(() => files.close());
  return files;
}

describe.each([
  ['Azurite', azure, () => openContainer('account', 'millrace', azure.storage.azure.account)],
  ['a mock of GCS', gcs, () => openGcs('millrace', gcs.storage.gcs)],
  // Last, because it holds writes back for its first 15 s.
  ['SeaweedFS', s3, async () => new S3Bucket('millrace', s3.storage.s3)],
])('on %s', (_, { root, storage }, openBucket) => {
  const files = open(storage);
  beforeAll(() => () => files.close());
  storeContract(() => ({ files, root: `${root}/contract` }));

  test('a listing and a removal go on past their first page', async () => {
    const paged = new ObjectStore(openBucket, 2);
    onTestFinished(() => paged.close());
    await paged.makeDirectory(`${root}/many/b`);
    for (const name of ['a+ %', 'b!', 'b/1', 'b/2', 'b/3', 'c', 'd']) await paged.write(`${root}/many/${name}`, []);
    const pages = [];
    for await (const page of paged.listPages(`${root}/many`)) pages.push(page.map(({ name }) => name));
    expect(pages.length).toBeGreaterThan(2);
    expect(pages.flat().sort()).toEqual(['a+ %', 'b', 'b!', 'c', 'd']);
    await paged.remove(`${root}/many`);
    expect(await files.status(`${root}/many`)).toBeUndefined();
  });

  test('an absent bucket is no empty directory', async () => {
    const path = `${root.replace('millrace', 'absent')}/directory`;
    for (const call of [() => files.list(path), () => files.status(path)])
      await expect(call()).rejects.toMatchObject({ code: 'server-settings' });
  });
});

describe('S3', () => {
  const port = Number(new URL(s3.storage.s3.endpoint).port);
  const through = (port: number) => openForTest({ s3: { ...s3.storage.s3, endpoint: `http://127.0.0.1:${port}` } });

  test('a creator whose answer is lost still knows that it won', async () => {
    const proxy = await TcpProxy.start(port);
    onTestFinished(() => proxy.close());
    const dropped = proxy.dropReply('PUT /millrace/lost/file');
    expect(await through(proxy.port).createIfAbsent(`${s3.root}/lost/file`, text('mine'))).toBe(true);
    await dropped;
  });

  test('a server that ignores the condition is refused', async () => {
    const careless = createServer((asked, answer) => {
      asked.resume().on('end', () => answer.end());
    }).listen(0, '127.0.0.1');
    await once(careless, 'listening');
    onTestFinished(() => careless.close().closeAllConnections());
    const created = through((careless.address() as AddressInfo).port).createIfAbsent(`${s3.root}/file`, text('x'));
    await expect(created).rejects.toMatchObject({
      code: 'server-settings',
      remedy: expect.stringContaining('If-None-Match'),
    });
  });

  test('a wrong key and a dead server are told apart', async () => {
    const stranger = openForTest(s3.storage, { 'fs.s3a.access.key': 'millrace', 'fs.s3a.secret.key': 'wrong' });
    await expect(stranger.list(s3.root)).rejects.toMatchObject({ code: 'access-denied' });
    await expect(through(await closedPort()).list(s3.root)).rejects.toMatchObject({ code: 'unreachable' });
  });
});

describe('Azure', () => {
  const host = 'account.dfs.core.windows.net';

  test('abfs:// and wasb:/// reach the same blobs, with a signature from a -D option', async () => {
    const token = accountSignature(azure.storage.azure.account.key);
    const files = openForTest(azure.storage, {
      [`fs.azure.sas.fixed.token.${host}`]: token,
      'fs.defaultFS': azure.root,
    });
    await files.write(`abfss://millrace@${host}/signed/a`, text('rows'));
    await files.move('wasb:///signed/a', '/signed/b');
    expect(String(await files.read(`${azure.root}/signed/b`))).toBe('rows');
  });

  test("a directory's marker is known in any case", async () => {
    const { endpoint, key } = azure.storage.azure.account;
    const container = new ContainerClient(`${endpoint}/millrace`, new StorageSharedKeyCredential('account', key));
    await container.getBlockBlobClient('cased/empty').upload('', 0, { metadata: { Hdi_isfolder: 'true' } });
    expect(await openForTest(azure.storage).list(`${azure.root}/cased`)).toMatchObject([{ directory: true }]);
  });

  test('a wrong signature is not repeated in the error', async () => {
    const token = accountSignature(btoa('wrong'));
    const error = await openForTest(azure.storage, { 'fs.azure.sas.fixed.token': token })
      .list(azure.root)
      .catch((error) => error);
    expect(error).toMatchObject({ code: 'missing-grant' });
    expect(inspect(error)).not.toContain('sig=');
  });
});
