import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { helmPath, packagePath } from '@millrace/stack';
import { parse, parseAllDocuments } from 'yaml';

export const CHART = packagePath('deploy/helm');

/** The value sets in the chart's `ci` folder, by the first part of their names. */
export const VALUE_SETS = Object.fromEntries(
  readdirSync(join(CHART, 'ci')).map((file) => [file.replace('-values.yaml', ''), join(CHART, 'ci', file)]),
);

export const valuesOf = (name) => parse(readFileSync(VALUE_SETS[name], 'utf8'));

/** `values`, as an object or as text, go over those of the files in `args`. With no `kubeconfig`, it knows no cluster. */
export async function helm(args, { values, kubeconfig = '/dev/null' } = {}) {
  const all = [...args, ...(values ? ['--values', '-'] : []), '--kubeconfig', kubeconfig];
  const run = promisify(execFile)(await helmPath(), all, { env: { PATH: process.env.PATH, HOME: process.env.HOME } });
  run.child.stdin.end(typeof values === 'object' ? JSON.stringify(values) : values);
  return run;
}

export async function render(set, values) {
  const files = set ? ['--values', VALUE_SETS[set]] : [];
  const { stdout } = await helm(['template', 'rel', CHART, '--namespace', 'etl', ...files], { values });
  return parseAllDocuments(stdout, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);
}
