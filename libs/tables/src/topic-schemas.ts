import { isDeepStrictEqual } from 'node:util';
import {
  columnsFor,
  type KeyLayout,
  keySubject,
  layoutOfAvroKeys,
  layoutOfPlainKeys,
  layoutOfRecords,
  type NamedField,
  type RecordLayout,
  type SchemaRegistry,
  type Stamp,
  type SubjectVersion,
  valueSubject,
  withKeyColumns,
} from '@millrace/contracts';
import { hasCode, MillraceError, pause } from '@millrace/core';
import { NameBook, type WantedColumn } from '@millrace/schema';
import type { Route } from './context.js';

const REGISTRY_LAG_MS = 3000;

/** `keyless` is an append table that would be a mirror if its source table had a key. */
export type Mode = 'mirror' | 'keyless' | 'append';

/** A registered schema, as a sink's table needs it. */
export interface TargetSchema {
  readonly id: number;
  readonly layout: RecordLayout;
  readonly stamp: Stamp | undefined;
  readonly generation: number;
  readonly mode: Mode;
  /** In the decoder's order. */
  readonly columns: readonly WantedColumn[];
  /** Column names; none unless the mode is `mirror`. */
  readonly key: readonly string[];
  /** For a mirror of someone else's topic, whose key columns come from the records' keys. */
  readonly keyLayout?: KeyLayout;
}

/** A subject's versions. */
export interface Versions {
  /** Oldest first. */
  readonly schemas: readonly TargetSchema[];
  readonly latest: TargetSchema | undefined;
  /** One for each version that no table can hold. */
  readonly refusals: readonly MillraceError[];
}

/** The schemas of one route's topic. */
export class TopicSchemas {
  private readonly byIds = new Map<number, TargetSchema>();
  /** Other teams' schemas get their column names here, oldest first, so that a later collision moves none. */
  private names = new NameBook();
  /** The key subject's versions, once a schema has needed them. */
  private keyVersions: readonly SubjectVersion[] | undefined;

  constructor(
    private readonly registry: SchemaRegistry,
    private readonly route: Route,
  ) {}

  async all(): Promise<Versions> {
    if (this.keyVersions) await this.readKeyVersions();
    const schemas: TargetSchema[] = [];
    const refusals: MillraceError[] = [];
    for (const version of await this.registry.versions(valueSubject(this.route.topic))) {
      const schema = await this.describe(version);
      if (schema instanceof MillraceError) refusals.push(schema);
      else schemas.push(schema);
    }
    return { schemas, refusals, latest: schemas.toSorted((a, b) => a.generation - b.generation).at(-1) };
  }

  /** Nothing if the registry has no such id. */
  async byId(id: number): Promise<TargetSchema | undefined> {
    let schema: TargetSchema | MillraceError | undefined = this.byIds.get(id);
    if (!schema) {
      const text = await this.registry.byId(id);
      if (text === undefined) return undefined;
      await this.all();
      schema = await this.describe({ id, schema: text });
    }
    if (schema instanceof MillraceError) throw schema;
    return schema;
  }

  /**
   * A registry's instances do not wait for each other, so one may not know an id that another has just given out. This
   * waits until a record of `writtenAt` is old enough for an unknown id to be its own fault.
   */
  async awaitId(id: number, writtenAt: number): Promise<void> {
    const ageMs = Date.now() - writtenAt;
    if (Math.abs(ageMs) < REGISTRY_LAG_MS && (await this.registry.byId(id)) === undefined)
      await pause(REGISTRY_LAG_MS - ageMs);
  }

  /** A new key schema replaces every schema given so far. */
  async meetKey(id: number): Promise<void> {
    if (!this.keyVersions?.some((version) => version.id === id)) await this.readKeyVersions();
  }

  private async readKeyVersions(): Promise<readonly SubjectVersion[]> {
    const versions = await this.registry.versions(keySubject(this.route.topic));
    if (this.keyVersions && isDeepStrictEqual(versions, this.keyVersions)) return this.keyVersions;
    if (this.keyVersions) {
      this.byIds.clear();
      this.names = new NameBook();
    }
    return (this.keyVersions = versions);
  }

  private async describe({ id, schema: text }: SubjectVersion): Promise<TargetSchema | MillraceError> {
    const known = this.byIds.get(id);
    if (known) return known;
    try {
      const schema = await this.targetOf(id, text);
      this.byIds.set(id, schema);
      return schema;
    } catch (error) {
      if (hasCode(error, 'unsupported')) return error;
      throw error;
    }
  }

  private async targetOf(id: number, text: string): Promise<TargetSchema> {
    let layout = layoutOfRecords(text);
    const { stamp, shape } = layout.schema;
    const appends = (this.route.sink.mode ?? (shape === 'change' ? 'mirror' : 'append')) === 'append';
    // The key's fields are named first, since they are there for as long as the table is.
    const keyLayout = stamp || appends ? undefined : await this.keyLayoutFor(shape);
    if (!stamp) layout = layoutOfRecords(text, this.names);
    const key = appends ? [] : (stamp?.key ?? keyLayout?.columns.map(({ name }) => name) ?? []);
    const mode = appends ? 'append' : key.length > 0 ? 'mirror' : 'keyless';
    const own = layout.schema.columns;
    const columns = keyLayout
      ? withKeyColumns(own, keyLayout).map(withComment)
      : [...own.map(withComment), ...columnsFor(layout.schema, decodingOf(mode)).slice(own.length)];
    return { id, layout, stamp, generation: stamp?.generation ?? 1, mode, columns, key, keyLayout };
  }

  /** Debezium registers no key schema for a table that has no key. */
  private async keyLayoutFor(shape: 'change' | 'plain'): Promise<KeyLayout | undefined> {
    const { key } = this.route.sink;
    if (key) return layoutOfPlainKeys(key, this.names);
    const versions = this.keyVersions ?? (await this.readKeyVersions());
    if (versions.length > 0) return layoutOfAvroKeys(versions, this.names);
    return shape === 'plain' ? layoutOfPlainKeys('text', this.names) : undefined;
  }
}

export const decodingOf = (mode: Mode): 'mirror' | 'append' => (mode === 'mirror' ? 'mirror' : 'append');

function withComment({ name, type, original }: NamedField): WantedColumn {
  return original === name || original === '' ? { name, type } : { name, type, comment: original };
}
