import { MAX_METADATA_ITEMS } from '../../files/limits.js';
import { damaged } from '../format.js';
import { Wire } from '../thrift-wire.js';
import { ByteReader } from './byte-reader.js';

const MAX_DEPTH = 16;
/** No field that is read has a higher id. */
const MAX_ID = 16;
const INTEGERS: readonly number[] = [Wire.Short, Wire.Int, Wire.Long];

/**
 * A struct of Thrift's compact protocol. It only notes where its fields are, since a tree of a large footer would fill
 * memory. A field of an unexpected type counts as absent; booleans are 1 and 0.
 */
export class Struct {
  private readonly fields = new Map<number, { readonly wire: number; readonly at: number }>();
  private readonly bytes: Buffer;

  constructor(input = new ByteReader(Buffer.of(Wire.Stop))) {
    this.bytes = input.bytes;
    passFields(input, 0, (id, wire) => id > 0 && id <= MAX_ID && this.fields.set(id, { wire, at: input.at }));
  }

  has(id: number): boolean {
    return this.fields.has(id);
  }

  optional(id: number): number | undefined {
    const wire = this.fields.get(id)?.wire;
    if (wire === Wire.True || wire === Wire.False) return Number(wire === Wire.True);
    const input = this.inputAt(id, ...INTEGERS);
    return input ? signed(input) : this.inputAt(id, Wire.Byte)?.byte();
  }

  /** A field that must be there, and not negative. */
  count(id: number): number {
    const value = this.optional(id);
    if (value === undefined || value < 0) throw damaged('its metadata lacks a number, or has a negative one');
    return value;
  }

  text(id: number): string {
    const input = this.inputAt(id, Wire.Bytes);
    return input?.take(input.unsigned()).toString() ?? '';
  }

  /** An empty one if it is absent. */
  struct(id: number): Struct {
    return new Struct(this.inputAt(id, Wire.Struct));
  }

  structs(id: number): Struct[] {
    const input = this.inputAt(id, Wire.List);
    const { wire, length } = input ? listHead(input) : { wire: Wire.Stop, length: 0 };
    if (wire !== Wire.Struct) return [];
    if (length > MAX_METADATA_ITEMS) throw damaged(`a list in its metadata has more than ${MAX_METADATA_ITEMS} items`);
    return Array.from({ length }, () => new Struct(input));
  }

  private inputAt(id: number, ...wires: number[]): ByteReader | undefined {
    const field = this.fields.get(id);
    return field && wires.includes(field.wire) ? new ByteReader(this.bytes, field.at) : undefined;
  }
}

function signed(input: ByteReader): number {
  const zigzag = input.unsigned();
  return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
}

function listHead(input: ByteReader): { wire: number; length: number } {
  const head = input.byte();
  return { wire: head & 0xf, length: head >> 4 === 15 ? input.unsigned() : head >> 4 };
}

/** `visit` is called at the start of each field's value. */
function passFields(input: ByteReader, depth: number, visit?: (id: number, wire: number) => unknown): void {
  for (let id = 0, head = input.byte(); head !== Wire.Stop; head = input.byte()) {
    id = head >> 4 === 0 ? signed(input) : id + (head >> 4);
    const wire = head & 0xf;
    visit?.(id, wire);
    if (wire > Wire.False) passValue(input, wire, depth + 1);
  }
}

function passValue(input: ByteReader, wire: number, depth: number): void {
  if (depth > MAX_DEPTH) throw damaged('its metadata nests too deep');
  if (wire >= Wire.True && wire <= Wire.Byte) input.pass(1);
  else if (INTEGERS.includes(wire)) input.unsigned();
  else if (wire === Wire.Double) input.pass(8);
  else if (wire === Wire.Bytes) input.pass(input.unsigned());
  else if (wire === Wire.Struct) passFields(input, depth);
  else if (wire === Wire.List || wire === Wire.Set) {
    const items = listHead(input);
    for (let left = items.length; left > 0; left--) passValue(input, items.wire, depth + 1);
  } else throw damaged('its metadata has a field of an unknown kind');
}
