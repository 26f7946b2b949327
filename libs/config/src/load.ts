import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, MillraceError } from '@millrace/core';
import type { z } from 'zod';
import { type Config, configSchema } from './config.js';
import { readYaml } from './read-yaml.js';
import { withSecurity } from './secure-config.js';
import { substitute, type Surroundings } from './substitute.js';

/** Any other key may be a value that lacks its quotes, or the space after its colon. */
const SHOWN_KEY = /^[\p{L}\d_. -]+$/u;

const DEFAULT_FILE = 'millrace.yaml';

/** Nothing if no file is named and the default one is absent. */
export function loadOptionalConfig(file = process.env.MILLRACE_CONFIG): Config | undefined {
  return file !== undefined || existsSync(DEFAULT_FILE) ? loadConfig(file) : undefined;
}

export function configPathOf(named?: string): string {
  return named ?? process.env.MILLRACE_CONFIG ?? DEFAULT_FILE;
}

export function loadConfig(file = configPathOf()): Config {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    const remedy = 'Create it, or name another file with -c or MILLRACE_CONFIG.';
    throw new MillraceError('bad-config', `The config ${file} cannot be read: ${messageOf(error)}.`, remedy);
  }
  return parseConfig(text, file, { env: process.env, directory: dirname(file) });
}

/** Reports every problem at once. No message quotes a value, since any might be a secret. */
export function parseConfig(text: string, file: string, surroundings: Surroundings): Config {
  const problems = new Map<string, string>();
  const report = (path: readonly PropertyKey[], problem: string): void => {
    const place = path.map((key) => (SHOWN_KEY.test(String(key)) ? String(key) : '?')).join('.') || 'the top level';
    if (!problems.has(place)) problems.set(place, problem);
  };
  const result = configSchema.safeParse(substitute(readYaml(text, report), surroundings, report), {
    reportInput: true,
  });
  for (const issue of result.error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') {
      report(issue.path, describe(issue));
      continue;
    }
    for (const key of issue.keys) {
      // In `{ password: ab,cd }`, YAML takes `cd` for a key with no value.
      if (issue.input?.[key] !== null) report([...issue.path, key], 'unknown key');
      else report(issue.path, 'an unknown key has no value; put a space after each colon, and quote text with a comma');
    }
  }
  const config = result.data && withSecurity(result.data, surroundings, report);
  if (config && problems.size === 0) return config;
  const lines = [...problems].map(([place, problem]) => `\n  ${place}: ${problem}`);
  const remedy = 'Correct the file; docs/configuration.md lists every key.';
  throw new MillraceError('bad-config', `The config ${file} is not valid:${lines.join('')}`, remedy);
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_key') return issue.issues[0].message;
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'this key is required';
  if (issue.code === 'invalid_type' && issue.input === null) return 'this key has no value; give it one, or remove it';
  return issue.message.replace(/^Invalid (input|option): /, '');
}
