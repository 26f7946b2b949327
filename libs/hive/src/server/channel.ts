/** The two ways that calls reach HiveServer2 and Impala: a binary port, or HTTP. */
import { type JavaTls, type KerberosConfig, type ServerUrl, tlsRefusal } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';
import {
  basicLogin,
  HttpClient,
  HttpLogin,
  type HttpResponse,
  KerberosLogin,
  type Query,
  secureOptions,
} from '@millrace/network';
import { Link } from '../link.js';
import { isWholeReply } from '../metastore/method.js';
import { logInPlain, logInWithKerberos } from '../sasl.js';
import { sectionOf, type Service, titleOf, unreachable } from '../service.js';

/** A URL, with what its section of the config adds. */
export interface Target extends ServerUrl {
  readonly user: string;
  readonly tls: JavaTls;
  readonly kerberos: KerberosConfig | undefined;
}

export interface Channel {
  open(): Promise<void>;
  /** Sends one Thrift call, and gives its whole reply. */
  send(request: Buffer, timeoutMs: number): Promise<Buffer>;
  /** Whatever waits on it fails, and so does every later call. */
  break(cause: string): void;
}

/** HiveServer2 refuses an empty password even when it checks none. */
const NO_PASSWORD = 'anonymous';
const HTTP_PATH = 'cliservice';

export function channelTo(service: Service, target: Target): Channel {
  return target.http ? new HttpChannel(service, target) : binaryChannel(new Link(service, target), target);
}

function binaryChannel(link: Link, { ssl, tls, sasl, principal, user, password, ...target }: Target): Channel {
  return {
    async open() {
      await link.connect(ssl ? await secureOptions(tls) : undefined);
      if (principal) await logInWithKerberos(link, { ...target, principal });
      else if (sasl !== false || password !== undefined) await logInPlain(link, user, password || NO_PASSWORD);
    },
    send: (request, timeoutMs) =>
      link.exchange(request, (bytes) => (isWholeReply(bytes) ? bytes : undefined), timeoutMs),
    break: (cause) => link.break(cause),
  };
}

class HttpChannel implements Channel {
  private readonly http: HttpClient;
  private readonly login: HttpLogin;
  private readonly url: URL;
  private readonly headers: Query;
  private failure: string | undefined;

  constructor(
    private readonly service: Service,
    private readonly target: Target,
  ) {
    const { host, port, ssl, httpPath = HTTP_PATH, principal, user, password } = target;
    this.url = new URL(`${ssl ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`);
    this.url.pathname = httpPath;
    this.http = new HttpClient(target.tls);
    const kerberos = principal === undefined ? undefined : { login: KerberosLogin.of(target.kerberos), principal };
    this.login = new HttpLogin(kerberos, kerberos !== undefined);
    this.headers = {
      'content-type': 'application/x-thrift',
      accept: 'application/x-thrift',
      // The filters against forged requests ask only that these are there.
      'x-xsrf-header': 'true',
      'x-csrf-token': 'true',
      authorization: kerberos ? undefined : basicLogin(user, password || NO_PASSWORD),
      ...target.headers,
    };
  }

  async open(): Promise<void> {}

  async send(request: Buffer, timeoutMs: number): Promise<Buffer> {
    const { service, headers } = this;
    const title = titleOf(service, this.target);
    const post = async (login: Query): Promise<HttpResponse> => {
      if (this.failure) throw unreachable(service, this.failure);
      const cookie = [headers.cookie, login.cookie].filter(Boolean).join('; ') || undefined;
      const all = { ...headers, cookie, authorization: login.authorization ?? headers.authorization };
      return this.http.send('POST', this.url, [request], all, timeoutMs);
    };
    const { status, body } = await this.login.send(this.url, post).catch((error: NodeJS.ErrnoException) => {
      if (error instanceof MillraceError) throw error;
      const refusal = tlsRefusal(error, title, sectionOf(service));
      if (refusal) throw refusal;
      this.break(error.code ?? messageOf(error));
      throw unreachable(service, this.failure!);
    });
    if (status === 401 || status === 403) {
      const what = this.target.principal ? 'the Kerberos login' : `the login of ${this.target.user}`;
      throw new MillraceError('access-denied', `${title} refused ${what} with HTTP ${status}.`, service.useLogin);
    }
    if (status === 200 && isThrift(body)) return body;
    if (status >= 500)
      throw new MillraceError('server-fault', `${title} gave HTTP ${status}.`, 'If it lasts, see its log.');
    const message = `${title} gave HTTP ${status} and no Thrift at ${this.url.pathname}.`;
    throw new MillraceError('server-settings', message, `Check the port and httpPath in ${service.configKey}.`);
  }

  break(cause: string): void {
    this.failure ??= `${this.url.origin} (${cause})`;
    this.http.close();
  }
}

function isThrift(body: Buffer): boolean {
  try {
    return isWholeReply(body);
  } catch {
    return false;
  }
}
