import { Random } from '../support/random-tables.js';

/** Lengths and counts go wrong next to these powers of two. */
const EDGE_BITS = [0, 1, 3, 7, 8, 15, 16, 20, 23, 24, 27, 28, 30, 31, 32, 53, 63, 64];
const ODD_JSON = [null, true, '', '__proto__', 'constructor', -1, 0.5, 1e300, [], {}, [[]], [null]];

export function varint(value: bigint | number): Buffer {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}

export const zigzag = (value: bigint | number) => varint((BigInt(value) << 1n) ^ (BigInt(value) >> 63n));

/** Makes one seeded change to a copy of what it is given. An `idle` one changes nothing, and shows that seeds are sound. */
export class Mutator extends Random {
  constructor(
    salt: number,
    readonly idle = false,
  ) {
    super(salt);
  }

  /** Changes the bytes in one place, or in a few. */
  damage(bytes: Buffer, words: readonly string[] = []): Buffer {
    if (this.idle) return bytes;
    const at = this.int(0, this.oneIn(4) ? Math.min(bytes.length, 8) : bytes.length);
    const piece = this.piece(bytes, at, words);
    const removed = this.oneIn(40) ? Infinity : this.oneIn(3) ? this.pick([0, 1, 1, 2, 4, 30]) : piece.length;
    const changed = Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + removed)]);
    return this.oneIn(3) ? this.damage(changed, words) : changed;
  }

  /** Changes one node, or a few, of a tree of arrays and objects. `words` are for its strings. */
  reshape<T>(tree: T, words: readonly string[] = []): T {
    if (this.idle) return tree;
    const paths = pathsIn(tree);
    const { path, node } = this.pick(paths);
    const changed = withNode(tree, path, this.oneIn(12) ? this.pick(paths).node : this.other(node, words));
    return this.oneIn(4) ? this.reshape(changed, words) : changed;
  }

  /** The items, with one of them changed. */
  withOne<T>(items: readonly T[], change: (item: T) => T): T[] {
    const index = this.int(0, items.length - 1);
    return items.with(index, change(items[index]));
  }

  /** Drops, moves or repeats an item. */
  rearrange<T>(items: readonly T[]): T[] {
    if (this.idle || items.length === 0) return [...items];
    const [at, item] = [this.int(0, items.length - 1), this.pick(items)];
    const count = this.oneIn(30) ? 200 : this.int(0, 2);
    return this.oneIn(10) ? [] : items.toSpliced(at, this.int(0, 1), ...Array(count).fill(item));
  }

  private edge(): bigint {
    return (2n ** BigInt(this.pick(EDGE_BITS)) + BigInt(this.int(-1, 1))) * (this.oneIn(5) ? -1n : 1n);
  }

  private piece(bytes: Buffer, at: number, words: readonly string[]): Buffer {
    const repeated = (unit: Buffer) => Buffer.concat(Array(this.oneIn(25) ? this.int(2, 2000) : 1).fill(unit));
    if (words.length > 0 && !this.oneIn(3)) return repeated(Buffer.from(this.pick(words)));
    const fixed = Buffer.from(BigInt64Array.of(this.edge()).buffer).subarray(0, this.pick([2, 3, 4, 8]));
    const from = this.int(0, bytes.length);
    return this.pick([
      () => Buffer.of(bytes[at] ^ (1 << this.int(0, 7))),
      () => Buffer.of(bytes[at] + this.pick([-2, -1, 1, 2])),
      () => Buffer.of(this.int(0, 16)),
      () => this.bytes(this.int(0, 3)),
      () => (this.oneIn(2) ? fixed : fixed.reverse()),
      () => (this.oneIn(2) ? varint(this.edge()) : zigzag(this.edge())),
      () => Buffer.alloc(this.oneIn(5) ? 200 : this.int(1, 11), this.pick([0, 0x80, 0xff])),
      () => repeated(bytes.subarray(from, from + this.int(1, 24))),
    ])();
  }

  private other(node: unknown, words: readonly string[]): unknown {
    if (Buffer.isBuffer(node)) return this.damage(node);
    if (typeof node === 'bigint') return this.pick([this.edge(), BigInt(this.int(0, 20)), node - 1n, node + 1n]);
    // Trees with words are JSON, in which any node may be of any type.
    if (words.length > 0 && this.oneIn(5)) return this.pick(ODD_JSON);
    if (typeof node === 'number') return Number(this.other(BigInt(Math.round(node)), words));
    if (typeof node === 'string') return this.oneIn(2) ? this.pick(words) : String(this.damage(Buffer.from(node)));
    if (Array.isArray(node)) return this.rearrange(node);
    if (node === null || typeof node !== 'object') return !node;
    const entries = Object.entries(node);
    if (entries.length === 0 || this.oneIn(2)) return Object.fromEntries(this.rearrange(entries));
    return { ...node, [words.length > 0 ? this.pick(words) : this.int(1, 12)]: this.pick(entries)[1] };
  }
}

function pathsIn(node, path = [], found = []) {
  found.push({ path, node });
  if (node && typeof node === 'object' && !Buffer.isBuffer(node)) {
    for (const [key, child] of Object.entries(node)) pathsIn(child, [...path, key], found);
  }
  return found;
}

function withNode(tree, [key, ...rest]: string[], node) {
  if (key === undefined) return node;
  return Object.assign(Array.isArray(tree) ? [...tree] : { ...tree }, { [key]: withNode(tree[key], rest, node) });
}
