import { MillraceError } from '@millrace/core';
import { z } from 'zod';

/** A stored JSON format. Every value carries `version`, and is ASCII, since some metastores keep only Latin-1. */
export class StoredFormat<T extends object> {
  constructor(
    private readonly what: string,
    readonly version: number,
    private readonly schema: z.ZodType<T>,
  ) {}

  toJson(value: T): T & { version: number } {
    return { version: this.version, ...value };
  }

  encode(value: T): string {
    return asciiOnly(JSON.stringify(this.toJson(value)));
  }

  /** As JSON Schema, draft 7. */
  jsonSchema(): object {
    const { $schema: _draft, ...value } = z.toJSONSchema(this.schema, { target: 'draft-7', io: 'input' });
    const properties = { version: { const: this.version }, ...value.properties };
    return { ...value, properties, required: ['version', ...(value.required ?? [])] };
  }

  fromJson(json: unknown): T {
    const version = typeof json === 'object' && json !== null && 'version' in json ? json.version : undefined;
    refuseIfLater(this.what, version, this.version);
    const result = this.schema.safeParse(json);
    if (version === this.version && result.success) return result.data;
    const remedy = 'Restore it, and let only Millrace write there; docs/formats.md has the format.';
    throw new MillraceError('unknown-format', `${this.what} is damaged.`, remedy);
  }

  decode(text: string | Buffer): T {
    let json: unknown;
    try {
      json = JSON.parse(text.toString());
    } catch {
      json = undefined;
    }
    return this.fromJson(json);
  }
}

export function refuseIfLater(what: string, version: unknown, latest: number): void {
  if (typeof version !== 'number' || !(version > latest)) return;
  const message = `${what} has format ${version}, and this release reads up to ${latest}.`;
  throw new MillraceError('unknown-format', message, 'Run the release that wrote it, or a later one.');
}

export function asciiOnly(text: string): string {
  return text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
