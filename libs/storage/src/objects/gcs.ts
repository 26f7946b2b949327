/** Google Cloud Storage's JSON API. */
import { readFile } from 'node:fs/promises';
import type { GcsConfig } from '@millrace/config';
import { messageOf, MillraceError, pause } from '@millrace/core';
import { GoogleAuth, JWT, type JWTInput } from 'google-auth-library';
import { HttpClient, type HttpResponse, jsonOf, type Query, queryString } from '@millrace/network';
import {
  type Bucket,
  type HeadedObject,
  type ObjectPage,
  type PageRequest,
  rangeHeader,
  type Refusal,
} from './bucket.js';

const SCOPE = 'https://www.googleapis.com/auth/devstorage.read_write';
const RETRY_PAUSES_MS = [200, 1000];
const MORE_EXPECTED = 308;

interface Resource {
  readonly name: string;
  readonly size: string;
  readonly updated: string;
  readonly metadata?: { readonly creator?: string };
}
type Login = Pick<JWT, 'getRequestHeaders'>;

class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.reason);
  }
}

async function loginOf(keyFile: string | undefined): Promise<Login> {
  if (keyFile === undefined) return new GoogleAuth({ scopes: SCOPE });
  try {
    const login = new JWT({ scopes: SCOPE });
    login.fromJSON(JSON.parse(await readFile(keyFile, 'utf8')) as JWTInput);
    // The key signs its own tokens, which saves a request.
    login.useJWTAccessWithScope = true;
    return login;
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? "it is not a service account's key";
    throw new MillraceError('bad-config', `${keyFile} cannot be used: ${cause}.`, 'Name the JSON key file.');
  }
}

export async function openGcs(name: string, { endpoint, keyFile }: GcsConfig): Promise<Bucket> {
  return new GcsBucket(endpoint ?? 'https://storage.googleapis.com', name, await loginOf(keyFile));
}

function objectOf({ name, size, updated, metadata }: Resource): HeadedObject {
  const marker = name.endsWith('/');
  return { key: name, size: Number(size), modifiedMs: Date.parse(updated), marker, creator: metadata?.creator };
}

class GcsBucket implements Bucket {
  readonly copyLimit = Infinity;
  private readonly http = new HttpClient();
  private readonly objects: string;

  constructor(
    private readonly endpoint: string,
    bucket: string,
    private readonly login: Login,
  ) {
    this.objects = `b/${encodeURIComponent(bucket)}/o`;
  }

  async head(key: string): Promise<HeadedObject> {
    return objectOf(await this.json('GET', this.url(this.at(key))));
  }

  async page({ prefix, limit, token }: PageRequest): Promise<ObjectPage> {
    const url = this.url(this.objects, { prefix, delimiter: '/', maxResults: limit, pageToken: token });
    const page = await this.json<{ items?: Resource[]; prefixes?: string[]; nextPageToken?: string }>('GET', url);
    return { objects: page.items?.map(objectOf) ?? [], prefixes: page.prefixes ?? [], next: page.nextPageToken };
  }

  async get(key: string, offset: number, length: number | undefined): Promise<Buffer> {
    const url = this.url(this.at(key), { alt: 'media' });
    return (await this.send('GET', url, { range: rangeHeader(offset, length) })).body;
  }

  async put(key: string, bytes: Buffer, creator?: string): Promise<void> {
    if (creator) await this.send('PUT', await this.session(key, creator), {}, bytes);
    else await this.send('POST', this.url(this.objects, { uploadType: 'media', name: key }, '/upload'), {}, bytes);
  }

  putMarker(directoryKey: string): Promise<void> {
    return this.put(`${directoryKey}/`, Buffer.alloc(0));
  }

  async upload(key: string, parts: AsyncIterable<Buffer>): Promise<void> {
    const session = await this.session(key);
    let sent = 0;
    const sendPart = async (part: Buffer, total: number | '*'): Promise<void> => {
      for (const start = sent; sent < start + part.length;) {
        const headers = { 'content-range': `bytes ${sent}-${start + part.length - 1}/${total}` };
        const reply = await this.send('PUT', session, headers, part.subarray(sent - start));
        // The service may keep only the start of a part.
        const kept = reply.status === MORE_EXPECTED ? Number(reply.range?.split('-')[1] ?? -1) + 1 : Infinity;
        if (kept <= sent) throw new Refused({ status: 503, reason: 'the upload does not advance' });
        sent = kept;
      }
    };
    let held: Buffer | undefined;
    for await (const part of parts) {
      if (held) await sendPart(held, '*');
      held = part;
    }
    await sendPart(held!, sent + held!.length);
  }

  async copy(from: string, to: string): Promise<void> {
    let rewriteToken: string | undefined;
    do {
      const url = this.url(`${this.at(from)}/rewriteTo/${this.at(to)}`, { rewriteToken });
      ({ rewriteToken } = await this.json<{ rewriteToken?: string }>('POST', url));
    } while (rewriteToken);
  }

  async delete(key: string): Promise<void> {
    await this.send('DELETE', this.url(this.at(key)));
  }

  deleteMarker(directoryKey: string): Promise<void> {
    return this.delete(`${directoryKey}/`);
  }

  explain(error: unknown): Refusal {
    return error instanceof Refused ? error.refusal : { status: undefined, reason: messageOf(error) };
  }

  close(): void {
    this.http.close();
  }

  private async session(name: string, creator?: string): Promise<URL> {
    const query = { uploadType: 'resumable', name, ifGenerationMatch: creator && 0 };
    const resource = Buffer.from(JSON.stringify({ metadata: creator && { creator } }));
    const headers = { 'content-type': 'application/json' };
    return new URL((await this.send('POST', this.url(this.objects, query, '/upload'), headers, resource)).location!);
  }

  private at(key: string): string {
    return `${this.objects}/${encodeURIComponent(key)}`;
  }

  private url(path: string, query: Query = {}, api = ''): URL {
    return new URL(`${this.endpoint}${api}/storage/v1/${path}?${queryString(query)}`);
  }

  private async json<T>(method: string, url: URL): Promise<T> {
    return JSON.parse((await this.send(method, url)).body.toString()) as T;
  }

  private async send(method: string, url: URL, headers: Query = {}, body?: Buffer): Promise<HttpResponse> {
    const login = Object.fromEntries(await this.login.getRequestHeaders());
    for (let tries = 0; ; tries++) {
      try {
        const reply = await this.http.send(method, url, body && [body], { ...login, ...headers });
        if (reply.status < 300 || reply.status === MORE_EXPECTED) return reply;
        const reason = jsonOf<{ error: { message: string } }>(reply)?.error?.message ?? 'no reason';
        throw new Refused({ status: reply.status, reason });
      } catch (error) {
        const { status = 500 } = this.explain(error);
        if (tries === RETRY_PAUSES_MS.length || (status < 500 && status !== 408 && status !== 429)) throw error;
        await pause(RETRY_PAUSES_MS[tries]);
      }
    }
  }
}
