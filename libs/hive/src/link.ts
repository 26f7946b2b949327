import { isIP, Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { type Address, tlsRefusal } from '@millrace/config';
import { ByteWriter, messageOf, MillraceError } from '@millrace/core';
import { CONNECT_TIMEOUT_MS } from '@millrace/network';
import type { Frames } from './frames.js';
import { sectionOf, type Service, titleOf, TURNED_AWAY, unreachable, wrongProtocol } from './service.js';

export const HUNG_UP = 'the server closed the connection';
const KEEP_ALIVE_MS = 30_000;

/** One TCP connection for one call at a time. Every wait on it has a deadline, and ends when it breaks. */
export class Link {
  readonly socket = new Socket();
  /** The address and the cause, once it is broken. */
  failure: string | undefined;
  /** Set once messages travel in frames. */
  frames: Frames | undefined;
  private stream = this.socket;
  /** Why it broke, if trying again would not help. */
  private refusal: MillraceError | undefined;
  private interrupt: (() => void) | undefined;
  private receive: ((chunk: Buffer) => void) | undefined;

  constructor(
    readonly service: Service,
    readonly address: Address,
  ) {
    this.socket.on('error', (error) => this.fail(error));
  }

  /** As a sentence starts. */
  get title(): string {
    return titleOf(this.service, this.address);
  }

  connect(tls?: ConnectionOptions): Promise<void> {
    const { host, port } = this.address;
    return this.within<void>(CONNECT_TIMEOUT_MS, (resolve) => {
      const connected = (): void => {
        try {
          if (tls) {
            const names = { host, servername: isIP(host) ? undefined : host };
            this.stream = connectTls({ ...tls, ...names, socket: this.socket }, resolve);
            this.stream.on('error', (error) => this.fail(error));
          }
          this.stream.on('data', (chunk: Buffer) => this.receive?.(chunk));
          this.stream.on('end', () => this.break(this.stream.bytesRead > 0 ? HUNG_UP : TURNED_AWAY));
          if (!tls) resolve();
        } catch (error) {
          this.fail(error as Error);
        }
      };
      this.socket.connect(
        { host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS },
        connected,
      );
    });
  }

  /** `decode` is given all that has arrived. It returns nothing while that is too little, and throws if it is wrong. */
  exchange<T>(request: Buffer, decode: (received: Buffer) => T | undefined, timeoutMs: number): Promise<T> {
    const { frames } = this;
    const received = new ByteWriter();
    return this.within<T>(timeoutMs, (resolve) => {
      this.receive = (chunk) => {
        try {
          const parts = frames ? frames.read(chunk) : [chunk];
          for (const part of parts) received.putBytes(part);
          const reply = parts.length > 0 ? decode(received.view()) : undefined;
          if (reply === undefined) return;
          this.receive = undefined;
          resolve(reply);
        } catch (error) {
          const refusal = frames ? undefined : wrongProtocol(this.service, this.title, received.view());
          this.break(`its reply cannot be read: ${messageOf(error)}`, refusal);
        }
      };
      this.stream.write(frames ? frames.write(request) : request);
    });
  }

  break(cause: string, refusal?: MillraceError): void {
    if (!this.failure) [this.failure, this.refusal] = [`${this.address.host}:${this.address.port} (${cause})`, refusal];
    this.receive = undefined;
    this.stream.destroy();
    this.socket.destroy();
    this.interrupt?.();
  }

  /** A name with several addresses fails with an empty message. */
  private fail(error: NodeJS.ErrnoException): void {
    this.break(error.code ?? messageOf(error), tlsRefusal(error, this.title, sectionOf(this.service)));
  }

  private within<T>(timeoutMs: number, start: (resolve: (value: T) => void) => void): Promise<T> {
    const timer = setTimeout(() => this.break(`no answer within ${timeoutMs / 1000} s`), timeoutMs);
    return new Promise<T>((resolve, reject) => {
      this.interrupt = () => reject(this.refusal ?? unreachable(this.service, this.failure!));
      if (this.failure) this.interrupt();
      else start(resolve);
    }).finally(() => clearTimeout(timer));
  }
}
