import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream/promises';
import type { JavaTls } from '@millrace/config';
import { ByteWriter, type FileContent } from '@millrace/core';
import { isWhole, partsOf } from './content.js';
import { secureOptions } from './key-stores.js';

export const CONNECT_TIMEOUT_MS = 10_000;
/** For the first byte of a reply, and for each gap in sending or receiving. */
export const SILENCE_TIMEOUT_MS = 30_000;
const MOST_RESERVED_BYTES = 256 << 20;

export interface HttpResponse {
  readonly status: number;
  readonly location: string | undefined;
  readonly range: string | undefined;
  readonly challenge: string | undefined;
  readonly cookies: readonly string[] | undefined;
  readonly body: Buffer;
}

/** Parameters or headers. One with no value is left out. */
export type Query = Readonly<Record<string, string | number | undefined>>;

function given(query: Query): [string, string | number][] {
  return Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]]));
}

export function queryString(query: Query): string {
  return given(query)
    .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
    .join('&');
}

/** Nothing if the body is not JSON. */
export function jsonOf<T>({ body }: HttpResponse): Partial<T> | undefined {
  try {
    return JSON.parse(body.toString()) as Partial<T>;
  } catch {
    return undefined;
  }
}

function isTlsAlert({ rawPacket }: Error & { rawPacket?: Buffer }): boolean {
  return rawPacket?.toString('hex', 0, 2) === '1503';
}

/** On Node's own client: a DataNode says "100 Continue" unasked, which undici and fetch take for a broken reply. */
export class HttpClient {
  private readonly plain = new http.Agent({ keepAlive: true, timeout: CONNECT_TIMEOUT_MS });
  private secure: https.Agent | undefined;
  private securing: Promise<https.Agent> | undefined;

  constructor(
    private readonly tls?: JavaTls,
    private readonly mostBodyBytes = Infinity,
  ) {}

  /** Fails if the body ends before its stated length. */
  async send(
    method: string,
    url: URL,
    content?: FileContent,
    further: Query = {},
    silenceMs = SILENCE_TIMEOUT_MS,
  ): Promise<HttpResponse> {
    const agent = url.protocol === 'https:' ? await (this.securing ??= this.secureAgent()) : this.plain;
    const headers = content && {
      'content-type': 'application/octet-stream',
      ...(isWhole(content) && { 'content-length': content.reduce((sum, part) => sum + part.length, 0) }),
    };
    return new Promise((resolve, reject) => {
      const request = http.request(url, {
        method,
        headers: { ...headers, ...Object.fromEntries(given(further)) },
        agent,
      });
      request.on('error', (error) => reject(isTlsAlert(error) ? new Error('the port speaks TLS') : error));
      request.setTimeout(silenceMs, () => {
        request.destroy(new Error(request.socket?.connecting ? 'no connection in time' : 'no answer in time'));
      });
      request.on('response', (response) => {
        // Chunks that were kept to the end would double the memory of a large read.
        const stated = method === 'GET' ? Number(response.headers['content-length'] ?? 0) : 0;
        const body = new ByteWriter(Math.min(stated, MOST_RESERVED_BYTES));
        response.on('data', (chunk: Buffer) => {
          if (body.length + chunk.length <= this.mostBodyBytes) body.putBytes(chunk);
          else response.destroy(new Error(`its answer is over ${this.mostBodyBytes} bytes`));
        });
        response.on('error', reject);
        response.on('end', () => {
          const { location, range, 'www-authenticate': challenge, 'set-cookie': cookies } = response.headers;
          resolve({ status: response.statusCode!, location, range, challenge, cookies, body: body.view() });
          if (!request.writableEnded) request.destroy();
        });
      });
      if (content && !isWhole(content)) return void pipeline(untimed(content, request), request).catch(reject);
      for (const part of content ?? []) request.write(part);
      request.end();
    });
  }

  close(): void {
    this.plain.destroy();
    this.secure?.destroy();
  }

  private async secureAgent(): Promise<https.Agent> {
    const options = await secureOptions(this.tls);
    return (this.secure = new https.Agent({ ...options, keepAlive: true, timeout: CONNECT_TIMEOUT_MS }));
  }
}

/** A wait for the caller's next part is no silence of the server's. */
async function* untimed(content: FileContent, request: http.ClientRequest): AsyncGenerator<Uint8Array> {
  request.setTimeout(0);
  for await (const part of partsOf(content)) {
    request.setTimeout(SILENCE_TIMEOUT_MS);
    yield part;
    request.setTimeout(0);
  }
  request.setTimeout(SILENCE_TIMEOUT_MS);
}
