import { type HdfsConfig, tlsRefusal } from '@millrace/config';
import { type FileContent, messageOf, MillraceError } from '@millrace/core';
import { ContentFailure, HttpClient, HttpLogin, KerberosLogin, type Query, queryString } from '@millrace/network';
import { DelegationToken } from './delegation-token.js';
import { CHECK_URLS, exceptionOf, expectStatus, failureOf, isStaleToken, type Reply } from './webhdfs-reply.js';

const METHODS = {
  GETFILESTATUS: 'GET',
  GETDELEGATIONTOKEN: 'GET',
  LISTSTATUS_BATCH: 'GET',
  OPEN: 'GET',
  CREATE: 'PUT',
  MKDIRS: 'PUT',
  RENAME: 'PUT',
  DELETE: 'DELETE',
} as const;
type Operation = keyof typeof METHODS;

const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$|^no connection/;
const NOT_ACTIVE = /^(Standby|ObserverRetryOnActive)Exception$/;

function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? messageOf(error);
}

function redirectOf(reply: Reply, isSecure: boolean): URL {
  const { location } = expectStatus(reply, 307);
  if (!location || !URL.canParse(location)) throw failureOf(reply);
  const url = new URL(location);
  if (!isSecure || url.protocol === 'https:') return url;
  throw new MillraceError(
    'server-settings',
    `${reply.about} was sent on to ${url.origin}, which has no TLS.`,
    'Turn HTTPS on for the DataNodes too, with dfs.http.policy.',
  );
}

function dataNodeLost(url: URL, error: unknown): MillraceError {
  return new MillraceError(
    'unreachable',
    `Cannot reach the DataNode at ${url.origin} (${causeOf(error)}).`,
    'The NameNode in hdfs.urls sends clients there. Check that it runs, and that this machine can reach it by that name.',
  );
}

/** Finds the active NameNode, logs in if it asks for Kerberos, and follows it to DataNodes. */
export class WebHdfsClient {
  private readonly http: HttpClient;
  private readonly login: HttpLogin;
  private readonly delegation = new DelegationToken(() => this.askNameNode('GETDELEGATIONTOKEN', '/'));
  /** The index of the URL to try first. */
  private preferred = 0;

  constructor(private readonly config: HdfsConfig) {
    const { tls, kerberos, principal = 'HTTP/_HOST' } = config;
    this.http = new HttpClient(tls);
    this.login = new HttpLogin({ login: KerberosLogin.of(kerberos), principal });
  }

  async askNameNode(operation: Operation, path: string, query: Query = {}): Promise<Reply> {
    const { urls, user } = this.config;
    const resource = `/webhdfs/v1${path.split('/').map(encodeURIComponent).join('/')}`;
    const first = this.preferred;
    const failures = [];
    let declined: Reply | undefined;
    for (let step = 0; step < urls.length; step++) {
      const index = (first + step) % urls.length;
      const url = new URL(urls[index] + resource);
      try {
        const reply = await this.login.send(url, (headers) => {
          // A NameNode refuses a name that is not the principal's.
          url.search = queryString({ op: operation, 'user.name': this.login.negotiates ? undefined : user, ...query });
          return this.send(operation, path, url, headers);
        });
        if (!NOT_ACTIVE.test(exceptionOf(reply)?.exception ?? '') && reply.status <= 500) return reply;
        declined = reply;
      } catch (error) {
        const refusal = error instanceof MillraceError ? error : tlsRefusal(error, `HDFS at ${url.origin}`, 'hdfs');
        if (refusal) throw refusal;
        failures.push(`${urls[index]} (${causeOf(error)})`);
        // A rename that may have happened is not sent again.
        if (operation === 'RENAME' && !NEVER_SENT.test(causeOf(error))) step = urls.length;
      }
      if (this.preferred === index) this.preferred = (index + 1) % urls.length;
    }
    if (declined && failures.length === 0) throw failureOf(declined);
    const others = declined ? ', and no other NameNode is active' : '';
    throw new MillraceError('unreachable', `Cannot reach HDFS at ${failures.join(' or ')}${others}.`, CHECK_URLS);
  }

  async askDataNode(operation: Operation, path: string, query: Query, content?: FileContent): Promise<Reply> {
    const ask = async (): Promise<Reply> => {
      const delegation = this.login.negotiates ? await this.delegation.get() : undefined;
      return this.heedingToken(await this.askNameNode(operation, path, { ...query, delegation }));
    };
    let answer = await ask();
    if (isStaleToken(answer)) answer = await ask();
    // HttpFS has no DataNodes to point to, and sends a file itself.
    if (operation === 'OPEN' && answer.status === 200) return answer;
    const { urls } = this.config;
    const isSecure = urls.every((nameNode) => nameNode.startsWith('https:'));
    const url = redirectOf(answer, isSecure);
    const send = (headers: Query): Promise<Reply> => this.send(operation, path, url, headers, content);
    const isGateway = urls.some((nameNode) => `${nameNode}/`.startsWith(`${url.origin}/`));
    try {
      return this.heedingToken(await (isGateway ? this.login.sendOnce(url, send) : send({})));
    } catch (error) {
      if (error instanceof ContentFailure) throw error.cause;
      if (error instanceof MillraceError) throw error;
      throw tlsRefusal(error, `The DataNode at ${url.origin}`, 'hdfs') ?? dataNodeLost(url, error);
    }
  }

  close(): void {
    this.http.close();
  }

  private heedingToken(reply: Reply): Reply {
    if (isStaleToken(reply)) this.delegation.drop();
    return reply;
  }

  private async send(
    operation: Operation,
    path: string,
    url: URL,
    headers: Query,
    content?: FileContent,
  ): Promise<Reply> {
    const response = await this.http.send(METHODS[operation], url, content, headers);
    return { ...response, about: `${operation} of ${path} at ${url.origin}` };
  }
}
