import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const LOOPBACK = '127.0.0.1';

interface Trap {
  readonly matches: (request: Buffer) => boolean;
  readonly sprung: (request: HeldRequest) => void;
  readonly signal: AbortSignal | undefined;
}

/** A request that the server has not seen yet. Its connection stands still until `pass`, `cut` or `answer`. */
export class HeldRequest {
  private release!: () => void;
  readonly released = new Promise<void>((resolve) => (this.release = resolve));
  applied = false;

  constructor(
    private readonly bytes: Buffer,
    private readonly client: Socket,
    private readonly target: Socket,
  ) {}

  /** Hands it to the server and holds the reply back. False if the server hangs up instead. */
  apply(): Promise<boolean> {
    this.applied = true;
    if (!this.target.writable) return Promise.resolve(false);
    this.target.write(this.bytes);
    return new Promise((resolve) => this.target.once('data', () => resolve(true)).once('close', () => resolve(false)));
  }

  /** Breaks only the client's side, so that the request can still arrive. */
  hangUp(): void {
    this.client.destroy();
  }

  /** In the server's place. */
  answer(reply: string): void {
    this.client.end(reply);
    this.target.end();
    this.release();
  }

  pass(): void {
    this.release();
  }

  cut(): void {
    this.client.destroy();
    this.target.destroy();
    this.release();
  }
}

/** A TCP proxy in front of a loopback port, for outages that leave the server itself alone. */
export class TcpProxy {
  readonly host = LOOPBACK;
  port = 0;
  /** How many connections it has accepted. */
  accepted = 0;
  /** How many pieces of requests and replies have come to it. */
  pieces = 0;
  /** Each piece waits this long. */
  delayMs = 0;
  /** While above 0, new connections are broken at once. Unlike `refuse`, this keeps the port. */
  outages = 0;
  /** For a server that sends its clients on to other addresses. */
  rewriteReply = (bytes: Buffer): Buffer => bytes;
  private readonly server = createServer({ noDelay: true }, (client) => this.relay(client));
  private readonly sockets = new Set<Socket>();
  private hanging = false;
  private traps: Trap[] = [];

  private constructor(private readonly targetPort: number) {}

  static async start(targetPort: number): Promise<TcpProxy> {
    const proxy = new TcpProxy(targetPort);
    await proxy.restore();
    return proxy;
  }

  /** How many are open now. */
  get connections(): number {
    return this.sockets.size / 2;
  }

  /** Breaks the open connections. New ones still work. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Breaks the open connections and refuses new ones, until `restore`. */
  async refuse(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.cut();
    await closed;
  }

  /** Accepts connections but holds back all bytes, both ways, until `restore`. */
  hang(): void {
    this.hanging = true;
    for (const socket of this.sockets) socket.pause();
  }

  /** Delivers the next request that holds `marker`, then breaks its connection in place of the reply, and resolves. */
  async dropReply(marker = ''): Promise<void> {
    const request = await this.hold((bytes) => bytes.includes(marker));
    await request.apply();
    request.cut();
  }

  /** Gives the next request that matches. It stays unsettled if `signal` aborts first. */
  hold(matches: Trap['matches'], signal?: AbortSignal): Promise<HeldRequest> {
    return new Promise((sprung) => this.traps.push({ matches, sprung, signal }));
  }

  /** Ends `refuse` or `hang`. The port stays the same. */
  async restore(): Promise<void> {
    this.hanging = false;
    for (const socket of this.sockets) socket.resume();
    if (this.server.listening) return;
    await once(this.server.listen(this.port, LOOPBACK), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  close(): Promise<void> {
    return this.refuse();
  }

  private relay(client: Socket): void {
    this.accepted++;
    if (this.outages > 0) return void client.resetAndDestroy();
    const target = connect({ host: LOOPBACK, port: this.targetPort, noDelay: true });
    let held: HeldRequest | undefined;
    this.forward(client, target, async (request) => {
      this.traps = this.traps.filter(({ signal }) => !signal?.aborted);
      const index = this.traps.findIndex(({ matches }) => matches(request));
      if (index < 0) return request;
      held = new HeldRequest(request, client, target);
      this.traps.splice(index, 1)[0].sprung(held);
      await held.released;
      return held.applied ? undefined : request;
    });
    this.forward(target, client, async (reply) => {
      await held?.released;
      return this.rewriteReply(reply);
    });
  }

  private forward(from: Socket, to: Socket, inspect: (bytes: Buffer) => Promise<Buffer | undefined>): void {
    this.sockets.add(from);
    let sent: Promise<unknown> = Promise.resolve();
    const inTurn = (step: () => unknown): void => void (sent = sent.then(step));
    from.on('data', (bytes) => {
      this.pieces++;
      const delay = this.delayMs > 0 && sleep(this.delayMs);
      inTurn(async () => {
        await delay;
        const passed = await inspect(bytes);
        if (passed && to.writable && !to.write(passed)) from.pause();
      });
    });
    to.on('drain', () => this.hanging || from.resume());
    from.on('error', () => inTurn(() => to.destroy()));
    from.on('close', () => {
      this.sockets.delete(from);
      inTurn(() => to.end());
    });
    if (this.hanging) from.pause();
  }
}

/** A loopback port that was ours a moment ago, and on which nothing listens. */
export async function closedPort(): Promise<number> {
  const proxy = await TcpProxy.start(0);
  await proxy.close();
  return proxy.port;
}
