import { type Gssapi, input, type Output, type Pointer } from './gssapi.js';

/** 1.2.840.113554.1.2.2. Hadoop's own clients send its tokens under "Negotiate" too. */
export const KERBEROS_MECHANISM = input(Buffer.from('2a864886f712010202', 'hex'));

/** Mutual authentication, replay and sequence detection, confidentiality and integrity. Tickets are never forwarded. */
const FLAGS = 2 | 4 | 8 | 16 | 32;
const CONTINUE_NEEDED = 1;

/** One login to one server, and then the protection of its messages. */
export class KerberosContext {
  established = false;
  private readonly handle: [Pointer] = [null];

  /** It takes over `server`, which is a name of the library's. */
  constructor(
    private readonly gss: Gssapi,
    private readonly server: [Pointer],
  ) {}

  /** Gives the next token for the server. The first step needs the credentials, and the second the server's answer. */
  async step(answer: Buffer | undefined, credentials: Pointer = null): Promise<Buffer> {
    const token: Output = {};
    const wanted = [this.server[0], KERBEROS_MECHANISM, FLAGS, 0, null];
    const args = [credentials, this.handle, ...wanted, answer ? input(answer) : null, null, token, null, null];
    this.established = !((await this.gss.callAside('init_sec_context', ...args)) & CONTINUE_NEEDED);
    return this.gss.take(token);
  }

  wrap(message: Uint8Array, encrypted: boolean): Buffer {
    const wrapped: Output = {};
    this.gss.call('wrap', this.handle[0], Number(encrypted), 0, input(message), [0], wrapped);
    return this.gss.take(wrapped);
  }

  unwrap(wrapped: Uint8Array, encrypted: boolean): Buffer {
    const [output, wasEncrypted] = [{}, [0]];
    const status = this.gss.call('unwrap', this.handle[0], input(wrapped), output, wasEncrypted, null);
    const message = this.gss.take(output);
    if (status !== 0) throw new Error('a message is repeated, missing or out of order');
    if (encrypted && !wasEncrypted[0]) throw new Error('a message is not encrypted');
    return message;
  }

  /** Not while a step is under way. */
  release(): void {
    if (this.handle[0]) this.gss.call('delete_sec_context', this.handle, null);
    if (this.server[0]) this.gss.call('release_name', this.server);
  }
}
