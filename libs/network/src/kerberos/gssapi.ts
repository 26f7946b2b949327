/** MIT Kerberos's GSS-API (RFC 2744), called in the system's library. Nothing is loaded until it is used. */
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { messageOf, MillraceError } from '@millrace/core';

const LIBRARY = 'libgssapi_krb5.so.2';

export type Pointer = bigint | null;

/** gss_buffer_desc, as the library fills it. */
export interface Output {
  length?: number;
  value?: Pointer;
}

type Native = ((...args: unknown[]) => number) & { async(...args: unknown[]): void };

/** What is used of koffi. It is optional, so the build cannot count on its own types. */
interface Koffi {
  load(library: string): { func(name: string, result: string, parameters: unknown[]): Native };
  struct(members: Record<string, unknown>): unknown;
  pointer(type: unknown): unknown;
  out(type: unknown): unknown;
  inout(type: unknown): unknown;
  view(pointer: Pointer, length: number): ArrayBuffer;
}

/** Each function's parameters after the first, which is always the minor status. */
function signaturesOf(koffi: Koffi) {
  const pointerTo = (members: Record<string, unknown>): unknown => koffi.pointer(koffi.struct(members));
  const buffer = pointerTo({ length: 'size_t', value: 'void *' });
  const oid = pointerTo({ length: 'uint32', value: 'void *' });
  const oids = pointerTo({ count: 'size_t', elements: oid });
  const store = pointerTo({ count: 'uint32', elements: pointerTo({ key: 'str', value: 'str' }) });
  const [any, word, output] = ['void *', 'uint32', koffi.out(buffer)];
  const [made, held, number] = [koffi.out('void **'), koffi.inout('void **'), koffi.out('int *')];
  return {
    import_name: [buffer, oid, made],
    display_name: [any, output, any],
    acquire_cred_from: [any, word, oids, 'int', store, made, any, any],
    inquire_cred: [any, made, any, any, any],
    init_sec_context: [any, held, any, oid, word, word, any, buffer, any, output, any, any],
    wrap: [any, 'int', word, buffer, number, output],
    unwrap: [any, buffer, output, number, any],
    display_status: [word, 'int', any, koffi.inout('uint32 *'), output],
    release_buffer: [buffer],
    release_name: [held],
    release_cred: [held],
    delete_sec_context: [held, any],
  };
}
type Name = keyof ReturnType<typeof signaturesOf>;

/** The routine and calling errors of a major status. Its other bits only inform. */
const ERROR_BITS = 0xffff0000;
const [MAJOR_CODE, MINOR_CODE] = [1, 2];

export class GssError extends Error {
  constructor(
    message: string,
    readonly major: number,
    /** One of krb5's error codes. */
    readonly minor: number,
  ) {
    super(message);
  }
}

export function input(bytes: Uint8Array): { length: number; value: Uint8Array } {
  return { length: bytes.length, value: bytes };
}

export class Gssapi {
  private static loaded: Gssapi | undefined;
  private readonly functions: Record<Name, Native>;

  private constructor(private readonly koffi: Koffi) {
    const library = koffi.load(LIBRARY);
    const declared = Object.entries(signaturesOf(koffi)).map(([name, parameters]) => [
      name,
      library.func(`gss_${name}`, 'uint32', [koffi.out('int32 *'), ...parameters]),
    ]);
    this.functions = Object.fromEntries(declared) as Record<Name, Native>;
  }

  static load(): Gssapi {
    try {
      const require = createRequire(import.meta.url);
      return (Gssapi.loaded ??= new Gssapi(require('koffi') as Koffi));
    } catch (error) {
      throw new MillraceError(
        'missing-prerequisite',
        `Kerberos needs ${LIBRARY} and the npm package koffi: ${messageOf(error).split('\n', 1)[0]}.`,
        "Install MIT Kerberos's library (libgssapi-krb5-2 or krb5-libs), and install Millrace without --omit=optional.",
      );
    }
  }

  /** Gives the major status, unless that is an error. */
  call(name: Name, ...args: unknown[]): number {
    const minor = [0];
    return this.checked(this.functions[name](minor, ...args), minor[0]);
  }

  /** On another thread, for what may wait for the KDC. */
  async callAside(name: Name, ...args: unknown[]): Promise<number> {
    const minor = [0];
    const native = this.functions[name];
    const call = promisify(native.async.bind(native)) as (...all: unknown[]) => Promise<number>;
    return this.checked(await call(minor, ...args), minor[0]);
  }

  /** Copies what the library made, and frees it. */
  take(output: Output): Buffer {
    if (!output.value || !output.length) return Buffer.alloc(0);
    const bytes = Buffer.from(new Uint8Array(this.koffi.view(output.value, output.length)));
    this.call('release_buffer', output);
    return bytes;
  }

  private checked(major: number, minor: number): number {
    if (!(major & ERROR_BITS)) return major;
    const text: Output = {};
    this.functions.display_status([0], minor ? minor >>> 0 : major, minor ? MINOR_CODE : MAJOR_CODE, null, [0], text);
    throw new GssError(this.take(text).toString() || `status ${major}`, major, minor);
  }
}
