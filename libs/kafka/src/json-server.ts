import { Agent, type IncomingMessage, request } from 'node:http';
import { Agent as SecureAgent } from 'node:https';
import { type TlsConfig, tlsOptions, tlsRefusal } from '@millrace/config';
import { ByteWriter, messageOf, MillraceError } from '@millrace/core';

/** Less than servers wait before they close an idle connection. */
const IDLE_MS = 4000;
const MOST_ANSWER_BYTES = 64 << 20;

export interface JsonServerOptions {
  /** Starts a sentence. */
  readonly name: string;
  readonly url: string;
  readonly tls: TlsConfig | 'off' | undefined;
  /** Where the config has `tls` and, under `urlKey`, the URL. */
  readonly section: string;
  readonly urlKey: string;
}

export interface JsonRequest {
  readonly method: string;
  /** Follows the server's URL. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
  readonly deadlineMs: number;
}

export interface JsonAnswer {
  readonly status: number;
  /** Nothing if the body is not JSON. */
  readonly json: unknown;
}

export function basicLogin(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** An HTTP server that answers in JSON. No redirect is followed, so a login goes nowhere else. */
export class JsonServer {
  /** With no query, which might hold a secret. */
  readonly title: string;
  private readonly agent: Agent;

  constructor(private readonly options: JsonServerOptions) {
    const { name, url, tls } = options;
    this.title = `${name} at ${url.replace(/[?#].*/, '')}`;
    const reuse = { keepAlive: true, timeout: IDLE_MS };
    this.agent =
      tls !== 'off' && url.startsWith('https:') ? new SecureAgent({ ...reuse, ...tlsOptions(tls) }) : new Agent(reuse);
  }

  async ask({ method, path, headers, body, deadlineMs }: JsonRequest): Promise<JsonAnswer> {
    const { url, section, urlKey } = this.options;
    const signal = AbortSignal.timeout(deadlineMs);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url + path, { method, headers, signal, agent: this.agent }, resolve)
          .on('error', reject)
          .end(body);
      });
      return { status: response.statusCode ?? 0, json: await jsonIn(response) };
    } catch (error) {
      const reason = signal.aborted
        ? `no answer in ${deadlineMs / 1000} s`
        : messageOf(error) || (error as NodeJS.ErrnoException).code;
      const remedy = `Check that it is running, and that ${section}.${urlKey} names it.`;
      throw (
        tlsRefusal(error, this.title, section) ??
        new MillraceError('unreachable', `${this.title} cannot be reached: ${reason}.`, remedy)
      );
    }
  }
}

async function jsonIn(response: AsyncIterable<Buffer>): Promise<unknown> {
  const body = new ByteWriter();
  for await (const chunk of response) {
    if (body.length + chunk.length > MOST_ANSWER_BYTES)
      throw new Error(`its answer is over ${MOST_ANSWER_BYTES >> 20} MB`);
    body.putBytes(chunk);
  }
  try {
    return JSON.parse(body.view().toString());
  } catch {
    return undefined;
  }
}
