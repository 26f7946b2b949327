import { type ErrorCode, MillraceError } from '@millrace/core';
import { type HttpResponse, jsonOf } from '@millrace/network';

export interface Reply extends HttpResponse {
  /** The request and who answered it, for messages. */
  readonly about: string;
}

interface RemoteException {
  readonly exception?: string;
  readonly message?: string;
}

const MAX_TEXT_LENGTH = 500;
const MAX_PAGE_LENGTH = 4096;
const PASSING = 'If it lasts, check that HDFS has an active NameNode out of safe mode, live DataNodes and free space.';
export const CHECK_URLS = "Check that hdfs.urls names the NameNodes' HTTP ports, and that WebHDFS is on.";

const STALE_TOKEN = /InvalidToken|\btoken \(.*\) (is expired|can't be found)/i;

/** The first match of "class: text" wins. What matches none is taken to pass. */
const FAILURES: readonly [RegExp, ErrorCode, string][] = [
  [STALE_TOKEN, 'server-fault', "A new token is asked for. If it lasts, check the NameNodes' clocks and logs."],
  [
    /^(AccessControl|Authorization|Security)Exception/,
    'missing-grant',
    'Give that user access to that path; docs/privileges.md lists what is needed.',
  ],
  [
    /^(FileNotFound|FileAlreadyExists|ParentNotDirectory)Exception|must both be directories/,
    'conflict',
    'If it lasts, find out who else changes that path.',
  ],
  [
    /^(InvalidPath|IllegalArgument|UnsupportedOperation|PathComponentTooLong)Exception/,
    'request-refused',
    'Correct what the message names.',
  ],
  [
    /^\w+: Offset=\d+ out of the range/,
    'corrupt-data',
    'The file is shorter than it should be; check it with hdfs fsck.',
  ],
];

export function exceptionOf(reply: Reply): RemoteException | undefined {
  return reply.status >= 400 ? jsonOf<{ RemoteException: RemoteException }>(reply)?.RemoteException : undefined;
}

/** A bare 404 is not enough: any web server gives that. */
export function isAbsent(reply: Reply): boolean {
  return exceptionOf(reply)?.exception === 'FileNotFoundException';
}

export function isStaleToken(reply: Reply): boolean {
  return reply.status >= 400 && STALE_TOKEN.test(reply.body.toString('utf8', 0, MAX_PAGE_LENGTH));
}

export function expectStatus(reply: Reply, status: number): Reply {
  if (reply.status !== status) throw failureOf(reply);
  return reply;
}

export function fieldOf<T>(reply: Reply, name: string): T {
  const value = jsonOf<Record<string, T>>(expectStatus(reply, 200))?.[name];
  if (value === undefined) throw failureOf(reply);
  return value;
}

export function failureOf(reply: Reply): MillraceError {
  const { about, status } = reply;
  const remote = exceptionOf(reply);
  if (remote) {
    const text = `${remote.exception}: ${String(remote.message).split('\n', 1)[0].slice(0, MAX_TEXT_LENGTH)}`;
    const [, code, remedy] = FAILURES.find(([pattern]) => pattern.test(text)) ?? [undefined, 'server-fault', PASSING];
    return new MillraceError(code, `${about} failed with ${text.replace(/\.$/, '')}.`, remedy);
  }
  const message = `${about} got HTTP ${status}`;
  if (status >= 500 || status === 408 || status === 429)
    return new MillraceError('server-fault', `${message}.`, PASSING);
  if (status === 401 || status === 403) {
    return new MillraceError(
      'access-denied',
      `${message}.`,
      "HDFS refused the login. Check hdfs.user, or with Kerberos hdfs.principal; the NameNode's log has the cause.",
    );
  }
  return new MillraceError('server-settings', `${message}, with no answer that WebHDFS would give.`, CHECK_URLS);
}
