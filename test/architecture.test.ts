import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..');

const PURE = ['schema', 'formats', 'contracts', 'config'];
const ENGINE = ['pipeline', 'tables', 'transfer'];
const ADAPTERS = ['kafka', 'mysql', 'postgres', 'sqlserver', 'logfiles', 'storage', 'hive'];

/** Each driver's one library. */
const DRIVERS = {
  kafkajs: 'kafka',
  mysql2: 'mysql',
  pg: 'postgres',
  tedious: 'sqlserver',
  'hive-driver': 'hive',
  thrift: 'hive',
  '@aws-sdk/client-s3': 'storage',
  '@azure/storage-blob': 'storage',
  'google-auth-library': 'storage',
  'fs-native-extensions': 'storage',
  koffi: 'network',
  pino: 'service',
};
const NETWORK = ['node:net', 'node:tls', 'node:http', 'node:https', 'node:child_process'];

const directories = (path) =>
  readdirSync(join(ROOT, path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
const LIBS = directories('libs');
const APPS = directories('apps');

function mayImport(from, to) {
  if (from === 'cli') return true;
  if (APPS.includes(from)) return LIBS.includes(to);
  if (from === 'core') return false;
  if (to === 'network') return ADAPTERS.includes(from);
  return to === 'core' || PURE.includes(to) || (ENGINE.includes(from) && ENGINE.includes(to));
}

function violation({ owner, declared, file, specifier }) {
  if (specifier.startsWith('.')) {
    const [, home] = relative(ROOT, resolve(dirname(file), specifier)).split('/');
    return home === owner ? undefined : 'reaches into another package';
  }
  if (NETWORK.includes(specifier) && ['core', ...PURE, ...ENGINE].includes(owner)) return 'is for adapters';
  if (specifier.startsWith('node:')) return undefined;
  const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
  if (!declared.includes(name)) return 'is not in package.json';
  if (name.startsWith('@millrace/')) return mayImport(owner, name.split('/')[1]) ? undefined : 'runs the wrong way';
  if (owner === 'core') return 'is not allowed in core';
  return (DRIVERS[name] ?? owner) === owner ? undefined : `belongs to ${DRIVERS[name]}`;
}

function importsOf(home, owner) {
  const manifest = JSON.parse(readFileSync(join(ROOT, home, owner, 'package.json'), 'utf8'));
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
  const source = join(ROOT, home, owner, 'src');
  return readdirSync(source, { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .flatMap((name) => {
      const file = join(source, name);
      const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'), true, true);
      return importedFiles.map(({ fileName }) => ({ owner, declared, file, specifier: fileName }));
    });
}

test('every library has a layer', () => {
  expect(LIBS.toSorted()).toEqual(['core', ...PURE, ...ENGINE, ...ADAPTERS, 'network', 'service', 'stack'].toSorted());
});

test('imports run one way, and each driver is in one library', () => {
  const imports = [...LIBS.flatMap((lib) => importsOf('libs', lib)), ...APPS.flatMap((app) => importsOf('apps', app))];
  expect(imports.length).toBeGreaterThan(500);
  const broken = imports
    .filter(violation)
    .map((use) => `${relative(ROOT, use.file)}: ${use.specifier} ${violation(use)}`);
  expect(broken).toEqual([]);
});

test.each([
  ['kafka', '@millrace/hive'],
  ['tables', '@millrace/kafka'],
  ['schema', '@millrace/pipeline'],
  ['core', 'zod'],
  ['drift-detector', '@millrace/acid-ingester'],
  ['tables', 'kafkajs/src/protocol'],
  ['tables', 'node:net'],
  ['tables', '@millrace/network'],
  ['tables', '../../hive/src/index.js'],
])('%s may not import %s', (owner, specifier) => {
  const declared = [specifier, 'kafkajs'];
  expect(violation({ owner, declared, file: join(ROOT, 'libs', owner, 'src/a.ts'), specifier })).toBeDefined();
});

test('the lock file names no registry', () => {
  expect(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).not.toMatch(/"resolved": "http/);
});
