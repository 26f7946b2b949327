import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '@millrace/core';

export interface Surroundings {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Where relative `${file:PATH}` references start. */
  readonly directory: string;
}

const REFERENCE = /\$(\$)\{|\$\{(?:file:([^}]+)\}|(\w+)\})?/g;
const HIVE_URL = /^jdbc:(hive2|impala):/i;
const OPTION_SECRET_BEFORE = /;\s*\w*(password|pwd)=[^;]*$/i;
const URL_SECRET_BEFORE = /^[\w:]+:\/\/([^/@]*:[^/@]*|.*[?&]password=[^&]*)$/;

/**
 * Replaces `${NAME}` and `${file:PATH}` in the strings of a parsed document, so that a value is never read as YAML.
 * `$${` stands for `${`.
 */
export function substitute(
  value: unknown,
  surroundings: Surroundings,
  report: (path: readonly string[], problem: string) => void,
  path: readonly string[] = [],
): unknown {
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value).map(
      ([key, item]) => [key, substitute(item, surroundings, report, [...path, key])] as const,
    );
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  if (typeof value !== 'string') return value;
  return value.replace(REFERENCE, (whole, dollar?: string, file?: string, name?: string, at = 0) => {
    if (dollar) return '${';
    try {
      if (!file && !name) throw new Error('expected ${NAME} or ${file:PATH}; write $${ for a literal ${');
      const found = file
        ? readFileSync(resolve(surroundings.directory, file), 'utf8').replace(/\r?\n$/, '')
        : surroundings.env[name ?? ''];
      if (found === undefined) throw new Error(`the environment variable ${name} is not set`);
      const end = Number(at) + whole.length;
      const before = value.slice(0, Number(at)).replace(REFERENCE, 'x');
      // A password is text, whatever it holds; a port after the host's colon has no `@` behind it.
      const secret = HIVE_URL.test(before)
        ? OPTION_SECRET_BEFORE.test(before)
        : URL_SECRET_BEFORE.test(before) && (before.includes('password=') || value.includes('@', end));
      return secret ? encodeURIComponent(found) : found;
    } catch (error) {
      report(path, messageOf(error));
      return whole;
    }
  });
}
