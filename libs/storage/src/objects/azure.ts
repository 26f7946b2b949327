import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { TokenCredential } from '@azure/identity';
import {
  type BlobItem,
  BlobSASPermissions,
  type BlobSyncCopyFromURLOptions,
  ContainerClient,
  type RestError,
  StorageSharedKeyCredential,
} from '@azure/storage-blob';
import type { AzureAccount } from '@millrace/config';
import type { Bucket, HeadedObject, ObjectPage, PageRequest, Refusal, StoredObject } from './bucket.js';

const TOKEN_SCOPE = 'https://storage.azure.com/.default';
const COPY_GRANT_MS = 3_600_000;
const CALL_TIMEOUT_MS = 300_000;
const OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 500 } };

/** The SDK would wait for ever on a silent connection. */
const inTime = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) });

type Credential = StorageSharedKeyCredential | TokenCredential | undefined;

async function credentialOf(account: string, settings: AzureAccount): Promise<Credential> {
  const { key, sasToken, tenantId, clientId, clientSecret } = settings;
  if (key) return new StorageSharedKeyCredential(account, key);
  if (sasToken) return undefined;
  const { ClientSecretCredential, DefaultAzureCredential } = await import('@azure/identity');
  if (clientSecret) return new ClientSecretCredential(tenantId ?? '', clientId ?? '', clientSecret);
  return new DefaultAzureCredential({ tenantId, managedIdentityClientId: clientId });
}

/** Data Lake Storage is reached through its Blob service too. */
export async function openContainer(host: string, name: string, settings: AzureAccount): Promise<Bucket> {
  const credential = await credentialOf(host.split('.')[0], settings);
  const service = settings.endpoint ?? `https://${host.replace('.dfs.', '.blob.')}`;
  const query = credential ? '' : `?${settings.sasToken!.replace(/^\?/, '')}`;
  return new Container(new ContainerClient(`${service}/${name}${query}`, credential, OPTIONS), credential);
}

/** A listing keeps the case in which a name was written, and Go's clients write a capital. */
const isMarker = (metadata: Record<string, string> = {}): boolean =>
  Object.entries(metadata).some(([name, value]) => name.toLowerCase() === 'hdi_isfolder' && value === 'true');

function objectOf({ name, properties, metadata }: BlobItem): StoredObject {
  const marker = isMarker(metadata) || name.endsWith('/');
  return { key: name, size: properties.contentLength ?? 0, modifiedMs: Number(properties.lastModified), marker };
}

class Container implements Bucket {
  /** The limit of the synchronous copy. The other kind shows an empty blob until it ends. */
  readonly copyLimit = 256 << 20;

  constructor(
    private readonly container: ContainerClient,
    private readonly credential: Credential,
  ) {}

  async head(key: string): Promise<HeadedObject> {
    const {
      contentLength = 0,
      lastModified,
      metadata,
    } = await this.container.getBlobClient(key).getProperties(inTime());
    const [marker, creator] = [isMarker(metadata), metadata?.creator];
    return { key, size: contentLength, modifiedMs: Number(lastModified), marker, creator };
  }

  async page({ prefix, limit, token }: PageRequest): Promise<ObjectPage> {
    const listing = this.container.listBlobsByHierarchy('/', { prefix, includeMetadata: true, ...inTime() });
    for await (const page of listing.byPage({ maxPageSize: limit, continuationToken: token })) {
      const { blobItems, blobPrefixes = [] } = page.segment;
      return {
        objects: blobItems.map(objectOf),
        prefixes: blobPrefixes.map(({ name }) => name),
        next: page.continuationToken,
      };
    }
    return { objects: [], prefixes: [], next: undefined };
  }

  async get(key: string, offset: number, length: number | undefined): Promise<Buffer> {
    return buffer((await this.container.getBlobClient(key).download(offset, length, inTime())).readableStreamBody!);
  }

  async put(key: string, bytes: Buffer, creator?: string): Promise<void> {
    const options = creator ? { conditions: { ifNoneMatch: '*' }, metadata: { creator } } : {};
    await this.container.getBlockBlobClient(key).upload(bytes, bytes.length, { ...options, ...inTime() });
  }

  async putMarker(directoryKey: string): Promise<void> {
    await this.container
      .getBlockBlobClient(directoryKey)
      .upload('', 0, { metadata: { hdi_isfolder: 'true' }, ...inTime() });
  }

  async upload(key: string, parts: AsyncIterable<Buffer>): Promise<void> {
    const blob = this.container.getBlockBlobClient(key);
    const blocks: string[] = [];
    for await (const part of parts) {
      blocks.push(btoa(randomUUID()));
      await blob.stageBlock(blocks.at(-1)!, part, part.length, inTime());
    }
    await blob.commitBlockList(blocks, inTime());
  }

  /** The service reads the source as a client would, so that needs a grant of its own. */
  async copy(from: string, to: string): Promise<void> {
    const source = this.container.getBlobClient(from);
    const options: BlobSyncCopyFromURLOptions = inTime();
    let url = source.url;
    if (this.credential instanceof StorageSharedKeyCredential) {
      const expiresOn = new Date(Date.now() + COPY_GRANT_MS);
      url = await source.generateSasUrl({ permissions: BlobSASPermissions.parse('r'), expiresOn });
    } else if (this.credential) {
      options.sourceAuthorization = { scheme: 'Bearer', value: (await this.credential.getToken(TOKEN_SCOPE))!.token };
    }
    await this.container.getBlobClient(to).syncCopyFromURL(url, options);
  }

  async delete(key: string): Promise<void> {
    await this.container.getBlobClient(key).delete(inTime());
  }

  deleteMarker(directoryKey: string): Promise<void> {
    return this.delete(directoryKey);
  }

  /** Only the code: the message can quote the signature. */
  explain(error: unknown): Refusal {
    const { statusCode, code, name, details } = error as RestError;
    return { status: statusCode, reason: code ?? (details as { errorCode?: string } | undefined)?.errorCode ?? name };
  }

  close(): void {}
}
