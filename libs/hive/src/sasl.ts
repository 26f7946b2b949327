/** Thrift's SASL transport, with the mechanisms PLAIN (RFC 4616) and GSSAPI (RFC 4752). */
import { type KerberosConfig, type Protection, PROTECTIONS } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';
import { CONNECT_TIMEOUT_MS, type KerberosContext, KerberosLogin } from '@millrace/network';
import { Frames, withLength } from './frames.js';
import type { Link } from './link.js';

const [START, OK, BAD, ERROR, COMPLETE] = [1, 2, 3, 4, 5];
const HEADER = 5;
const MAX_MESSAGE_BYTES = 2 ** 20;
const MAX_REASON_LENGTH = 200;

export interface KerberosTarget {
  readonly kerberos: KerberosConfig | undefined;
  readonly principal: string;
  /** The least that will do. The strongest that the server offers is taken. */
  readonly protection?: Protection;
}

export async function logInPlain(link: Link, user: string, password: string): Promise<void> {
  const login = Buffer.from(`\0${user}\0${password}`);
  await ask(link, `the login of ${user}`, COMPLETE, message(START, Buffer.from('PLAIN')), message(OK, login));
  link.frames = new Frames();
}

export async function logInWithKerberos(link: Link, target: KerberosTarget): Promise<void> {
  const { context, token } = await KerberosLogin.of(target.kerberos).begin(target.principal, link.address.host);
  try {
    link.frames = await negotiate(link, context, token, target.protection);
  } catch (error) {
    context.release();
    if (error instanceof MillraceError) throw error;
    const cause = `${link.title} did not prove to be ${target.principal}: ${messageOf(error)}.`;
    throw new MillraceError('access-denied', cause, link.service.useLogin);
  }
  if (link.failure) context.release();
  else link.socket.once('close', () => context.release());
}

async function negotiate(link: Link, context: KerberosContext, token: Buffer, least?: Protection): Promise<Frames> {
  const what = 'the Kerberos login';
  let answer = await ask(link, what, OK, message(START, Buffer.from('GSSAPI')), message(OK, token));
  while (!context.established) answer = await ask(link, what, OK, message(OK, await context.step(answer)));
  // One bit for each protection, and then the largest frame, which Thrift's own transports do not heed.
  const [offered] = context.unwrap(answer, false);
  const chosen = PROTECTIONS.findLastIndex((_, bit) => offered & (1 << bit));
  if (chosen < PROTECTIONS.indexOf(least ?? 'auth')) {
    throw new MillraceError(
      'server-settings',
      `${link.title} offers ${PROTECTIONS[chosen] ?? 'no protection that is known'}, and ${least ?? 'auth'} is asked for.`,
      `Raise the server's hive.server2.thrift.sasl.qop, or lower saslQop in ${link.service.configKey}.`,
    );
  }
  const size = chosen === 0 ? 0 : 0xff;
  await ask(link, what, COMPLETE, message(COMPLETE, context.wrap(Buffer.of(1 << chosen, size, size, size), false)));
  if (chosen === 0) return new Frames();
  const encrypted = PROTECTIONS[chosen] === 'auth-conf';
  return new Frames({
    wrap: (bytes) => context.wrap(bytes, encrypted),
    unwrap: (bytes) => context.unwrap(bytes, encrypted),
  });
}

function message(status: number, payload: Buffer): Buffer {
  return Buffer.concat([Buffer.of(status), withLength(payload)]);
}

function decode(bytes: Buffer): { status: number; payload: Buffer } | undefined {
  if (bytes.length < HEADER) return undefined;
  const [status, end] = [bytes[0], HEADER + bytes.readUInt32BE(1)];
  if (![OK, BAD, ERROR, COMPLETE].includes(status) || end > MAX_MESSAGE_BYTES) throw new Error('it is not SASL');
  return bytes.length < end ? undefined : { status, payload: bytes.subarray(HEADER, end) };
}

async function ask(link: Link, what: string, expected: number, ...messages: Buffer[]): Promise<Buffer> {
  const { status, payload } = await link.exchange(Buffer.concat(messages), decode, CONNECT_TIMEOUT_MS);
  if (status === expected) return payload;
  const reason = JSON.stringify(payload.toString('utf8', 0, MAX_REASON_LENGTH));
  throw new MillraceError('access-denied', `${link.title} refused ${what}: ${reason}.`, link.service.useLogin);
}
