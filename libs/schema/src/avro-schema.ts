/** An Avro schema's text as a tree, with each reference to a named type resolved. */
import { MillraceError } from '@millrace/core';

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

/** How deep types, and the values of recursive types, may nest. */
export const MAX_AVRO_DEPTH = 100;
/** One byte of a record puts a whole symbol in a column. */
const MAX_SYMBOL_LENGTH = 1024;

export type Attributes = Readonly<Record<string, unknown>>;

export interface AvroField {
  readonly name: string;
  readonly type: AvroType;
  readonly attributes: Attributes;
}

interface Named {
  /** With its namespace. */
  readonly name: string;
  readonly attributes: Attributes;
}

export interface AvroRecord extends Named {
  readonly kind: 'record';
  readonly fields: readonly AvroField[];
}

/** A named type is one object wherever it is used, so a recursive type is a cycle. */
export type AvroType =
  | AvroRecord
  | { readonly kind: (typeof PRIMITIVES)[number]; readonly attributes: Attributes }
  | (Named & { readonly kind: 'enum'; readonly symbols: readonly string[] })
  | (Named & { readonly kind: 'fixed'; readonly size: number })
  | { readonly kind: 'array' | 'map'; readonly items: AvroType }
  | { readonly kind: 'union'; readonly branches: readonly AvroType[] };

/** Anything but a valid Avro schema is `unsupported`. */
export function parseAvroSchema(text: string): AvroType {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw notAvro('', 'it is not JSON');
  }
  return new SchemaParser().parse(json, { namespace: '', path: '', depth: 0 });
}

/** The one type that a union holds beside null; any other type as it is. */
export function withoutNull(type: AvroType): AvroType {
  if (type.kind !== 'union') return type;
  const others = type.branches.filter(({ kind }) => kind !== 'null');
  return others.length > 1 ? type : (others.at(0) ?? type.branches[0]);
}

/** Without null. */
export function typeOfField(record: AvroRecord, name: string): AvroType | undefined {
  const field = record.fields.find((candidate) => candidate.name === name);
  return field && withoutNull(field.type);
}

export function isAttributes(json: unknown): json is Attributes {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

interface Scope {
  readonly namespace: string;
  /** The fields that lead here, for messages. */
  readonly path: string;
  readonly depth: number;
}

class SchemaParser {
  private readonly named = new Map<string, AvroType>();

  parse(json: unknown, outer: Scope): AvroType {
    const scope = { ...outer, depth: outer.depth + 1 };
    if (scope.depth > MAX_AVRO_DEPTH) throw notAvro(scope.path, `types nest more than ${MAX_AVRO_DEPTH} deep`);
    if (Array.isArray(json)) return this.union(json, scope);
    const attributes = isAttributes(json) ? json : { type: json };
    const { type, symbols, size } = attributes;
    if (typeof type !== 'string') throw notAvro(scope.path, 'a type is missing');
    switch (type) {
      case 'record':
      case 'error':
        return this.record(attributes, scope);
      case 'array':
        return { kind: type, items: this.parse(attributes.items, scope) };
      case 'map':
        return { kind: type, items: this.parse(attributes.values, scope) };
      case 'enum':
        if (!Array.isArray(symbols) || !symbols.every(isName)) throw notAvro(scope.path, 'an enum has no symbols');
        if (symbols.some(({ length }) => length > MAX_SYMBOL_LENGTH)) {
          throw notAvro(scope.path, `a symbol has more than ${MAX_SYMBOL_LENGTH} characters`);
        }
        return this.define({ kind: type, symbols, ...named(attributes, scope) }, scope);
      case 'fixed':
        if (typeof size !== 'number' || size >>> 0 !== size) throw notAvro(scope.path, 'a fixed has no size');
        return this.define({ kind: type, size, ...named(attributes, scope) }, scope);
      default: {
        const kind = PRIMITIVES.find((primitive) => primitive === type);
        // Like Java, this also finds a name of no namespace from inside one.
        const found = kind ? { kind, attributes } : (this.named.get(fullName(type, scope)) ?? this.named.get(type));
        if (found) return found;
        throw notAvro(scope.path, `the type ${JSON.stringify(type)} is not defined in it`);
      }
    }
  }

  private union(json: readonly unknown[], scope: Scope): AvroType {
    const branches = json.map((branch) => this.parse(branch, scope));
    const nulls = branches.filter(({ kind }) => kind === 'null').length;
    if (branches.length === 0 || nulls > 1 || branches.some(({ kind }) => kind === 'union')) {
      throw notAvro(scope.path, 'a union is empty, or holds a union or null twice');
    }
    return { kind: 'union', branches };
  }

  private record(attributes: Attributes, scope: Scope): AvroType {
    if (!Array.isArray(attributes.fields)) throw notAvro(scope.path, 'a record has no fields');
    const fields: AvroField[] = [];
    const record = this.define({ kind: 'record', fields, ...named(attributes, scope) }, scope);
    const namespace = record.name.split('.').slice(0, -1).join('.');
    const names = new Set<string>();
    for (const field of attributes.fields as unknown[]) {
      if (!isAttributes(field) || !isName(field.name)) throw notAvro(scope.path, 'a field has no name');
      const path = scope.path ? `${scope.path}.${field.name}` : field.name;
      if (names.has(field.name)) throw notAvro(path, 'two fields have this name');
      names.add(field.name);
      fields.push({ name: field.name, type: this.parse(field.type, { ...scope, namespace, path }), attributes: field });
    }
    return record;
  }

  private define(type: AvroType & Named, scope: Scope): AvroType & Named {
    const { name } = type;
    if (this.named.has(name)) throw notAvro(scope.path, `the type ${JSON.stringify(name)} is defined twice`);
    this.named.set(name, type);
    return type;
  }
}

function isName(json: unknown): json is string {
  return typeof json === 'string' && json !== '';
}

function named(attributes: Attributes, scope: Scope): Named {
  const { name, namespace } = attributes;
  if (!isName(name)) throw notAvro(scope.path, 'a record, enum or fixed has no name');
  return { name: fullName(name, typeof namespace === 'string' ? { namespace } : scope), attributes };
}

function fullName(name: string, { namespace }: { namespace: string }): string {
  return name.includes('.') || !namespace ? name.replace(/^\./, '') : `${namespace}.${name}`;
}

function notAvro(path: string, cause: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `The schema cannot be read as Avro: ${cause}${path && ` (field ${path})`}.`,
    "Have the producer register a whole Avro schema, or leave the topic out of the sink's `topics`.",
  );
}
