import { type TlsConfig, tlsRefusal } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';
import { HttpClient, jsonOf } from '@millrace/network';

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
  readonly silenceMs: number;
}

export interface JsonAnswer {
  readonly status: number;
  /** Nothing if the body is not JSON. */
  readonly json: unknown;
}

/** An HTTP server that answers in JSON. No redirect is followed, so a login goes nowhere else. */
export class JsonServer {
  /** With no query, which might hold a secret. */
  readonly title: string;
  private readonly client: HttpClient;

  constructor(private readonly options: JsonServerOptions) {
    const { name, url, tls } = options;
    this.title = `${name} at ${url.replace(/[?#].*/, '')}`;
    this.client = new HttpClient(tls === 'off' ? undefined : tls, MOST_ANSWER_BYTES);
  }

  async ask({ method, path, headers, body, silenceMs }: JsonRequest): Promise<JsonAnswer> {
    const { url, section, urlKey } = this.options;
    try {
      const content = body === undefined ? undefined : [Buffer.from(body)];
      const response = await this.client.send(method, new URL(url + path), content, headers, silenceMs);
      return { status: response.status, json: jsonOf(response) };
    } catch (error) {
      const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
      const remedy = `Check that it is running, and that ${section}.${urlKey} names it.`;
      throw (
        tlsRefusal(error, this.title, section) ??
        new MillraceError('unreachable', `${this.title} cannot be reached: ${reason}.`, remedy)
      );
    }
  }
}
