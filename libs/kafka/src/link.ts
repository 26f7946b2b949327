import type { Socket } from 'node:net';
import { type Address, tlsRefusal } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';
import { DriverConnection, type Message } from './driver.js';
import { unreachable } from './faults.js';
import type { Access } from './security/access.js';
import type { Login } from './security/sasl.js';

const HANDSHAKE_MS = 4000;
/** How long a broker may say nothing while a request is open. */
export const SILENCE_MS = 15_000;
const KEEP_ALIVE_MS = 60_000;
/** A session is renewed after this share of its life. */
const RENEWAL_SHARE = 0.8;
/** A broker takes no more than one renewal a second. */
const SHORTEST_SESSION_MS = 1000;
/** How a TLS alert begins. */
const TLS_ALERT = Buffer.of(0x15, 0x03);
const HANG_UPS = ['ECONNRESET', 'EPIPE'];

export const addressText = ({ host, port }: Address): string => `${host}:${port}`;

/** One connection to one broker, which answers requests in order. Once broken, it stays so. */
export class Link {
  /** Why it broke. */
  failure: MillraceError | undefined;
  private readonly server: string;
  private readonly driver: DriverConnection;
  /** Requests wait for this, so none comes between the steps of a login. */
  private ready: Promise<unknown>;
  private renewAt = Infinity;
  private socket: Socket | undefined;
  private stage: 'opening' | 'greeted' | 'working' = 'opening';
  private openRequests = 0;
  private silence: NodeJS.Timeout | undefined;

  constructor(
    private readonly address: Address,
    private readonly access: Access,
  ) {
    this.server = `Kafka at ${addressText(address)}`;
    this.driver = new DriverConnection(address.host, address.port, 2 * HANDSHAKE_MS, () => this.open());
    const deadline = this.closeAfter(HANDSHAKE_MS);
    this.ready = this.driver
      .connect()
      .finally(() => clearTimeout(deadline))
      .then(() => {
        this.stage = 'greeted';
        return access.logIn && this.logIn(access.logIn);
      })
      .catch((error: unknown) => this.fail(error));
  }

  async send<Reply>(message: Message<Reply>): Promise<Reply> {
    const { logIn } = this.access;
    if (logIn && performance.now() >= this.renewAt) {
      this.renewAt = Infinity;
      // A refusal is only an outage here, since a new connection may log in as someone else and this one may not.
      this.ready = this.logIn(logIn).catch((error) => this.close(`the login was not renewed: ${messageOf(error)}`));
    }
    await this.ready;
    return this.exchange(message);
  }

  /** Fails the open requests at once. */
  close(reason: string, hint?: string): MillraceError {
    return this.fail(unreachable(addressText(this.address), reason.replace(/\.$/, ''), hint));
  }

  private open(): Socket {
    if (this.failure) throw this.failure;
    try {
      this.socket = this.access.open(this.address);
    } catch (error) {
      throw this.fail(error);
    }
    return this.socket
      .setNoDelay()
      .setKeepAlive(true, KEEP_ALIVE_MS)
      .once('data', (bytes: Buffer) => this.refuseTlsAlert(bytes))
      .on('data', () => this.silence?.refresh())
      .on('error', (error: NodeJS.ErrnoException) =>
        HANG_UPS.includes(error.code ?? '') ? this.close(`${error.code}`, this.hint()) : this.fail(error),
      )
      .on('end', () => this.close('the broker closed the connection', this.hint()))
      .on('close', () => this.close('the connection was closed'));
  }

  private async logIn(logIn: Login): Promise<void> {
    const sessionMs = await logIn((message) => this.exchange(message), this.server);
    this.renewAt = performance.now() + Math.max(RENEWAL_SHARE * sessionMs, SHORTEST_SESSION_MS);
  }

  private async exchange<Reply>(message: Message<Reply>): Promise<Reply> {
    if (this.failure) throw this.failure;
    if (!this.driver.supports(message)) {
      const cause = `${this.server} lacks version ${message.version} of request ${message.apiKey}.`;
      throw new MillraceError('server-settings', cause, 'Use Kafka 3.1 or later.');
    }
    if (this.openRequests++ === 0) this.silence = this.closeAfter(SILENCE_MS);
    try {
      const { payload } = await this.driver.exchange(message);
      this.stage = 'working';
      return await message.read(payload);
    } catch (error) {
      throw this.close(`its answer cannot be read: ${messageOf(error)}`);
    } finally {
      if (--this.openRequests === 0) {
        clearTimeout(this.silence);
        this.silence = undefined;
      }
    }
  }

  private refuseTlsAlert(first: Buffer): void {
    if (!first.subarray(0, TLS_ALERT.length).equals(TLS_ALERT)) return;
    const remedy = 'Set kafka.tls to {}, or to { ca: ... } if its certificate is from an authority of your own.';
    this.fail(new MillraceError('access-denied', `${this.server} takes only TLS.`, remedy));
  }

  /** A broker that wants another kind of connection just hangs up, as one that is stopping does. */
  private hint(): string | undefined {
    if (this.stage === 'greeted') return this.access.logIn ? undefined : 'If that port wants a login, add kafka.sasl.';
    if (this.stage === 'working' || !this.socket || !('encrypted' in this.socket)) return undefined;
    return 'If that port has no TLS, set kafka.tls to off; if it wants a client certificate, set kafka.tls.cert.';
  }

  /** Returns the first failure, which may be an earlier one. */
  private fail(error: unknown): MillraceError {
    this.failure ??=
      error instanceof MillraceError
        ? error
        : (tlsRefusal(error, this.server, 'kafka') ??
          unreachable(addressText(this.address), (error as NodeJS.ErrnoException).code ?? messageOf(error)));
    this.socket?.destroy(this.failure);
    return this.failure;
  }

  private closeAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.close(`no answer in ${ms / 1000} s`), ms);
  }
}
