/** What earlier releases stored, and the formats that the source declares. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StoredFormat } from '@millrace/contracts';

const ROOT = join(import.meta.dirname, '../..');
export const FIXTURES = join(ROOT, 'test/fixtures');

export const fixture = (file: string) => readFileSync(join(FIXTURES, file));
export const linesOf = (name: string, version = 1) =>
  String(fixture(`${name}.v${version}.jsonl`))
    .trim()
    .split('\n');

function sourceFiles(): string[] {
  return ['libs', 'apps']
    .flatMap((home) => readdirSync(join(ROOT, home)).map((name) => join(ROOT, home, name, 'src')))
    .flatMap((source) => readdirSync(source, { recursive: true }).map((name) => join(source, name)))
    .filter((file) => file.endsWith('.ts'));
}

/** By the name of its fixtures: `logStampFormat` is `log-stamp`. */
export async function storedFormats() {
  const formats = new Map<string, StoredFormat<object>>();
  for (const file of sourceFiles()) {
    for (const [, stem] of readFileSync(file, 'utf8').matchAll(/(?:export const (\w+)Format = )?new StoredFormat\b/g)) {
      const name = stem?.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      if (!name || formats.has(name)) throw new Error(`${file} must export its stored format under a name of its own.`);
      formats.set(name, (await import(file))[`${stem}Format`]);
    }
  }
  return formats;
}
