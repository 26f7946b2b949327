import { matchesGlob } from '@millrace/config';
import { type FileStore, isHidden, MillraceError } from '@millrace/core';

export interface StoredFile {
  readonly path: string;
  readonly size: number;
}

export const SUCCESS = '_SUCCESS';
const RECURSIVE = 'mapreduce.input.fileinputformat.input.dir.recursive';

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));
export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** Every file below a directory, as a relative path. */
export async function filesBelow(files: FileStore, directory: string): Promise<string[]> {
  const found: string[][] = [];
  for (const { name, directory: isDirectory } of await files.list(directory)) {
    const below = isDirectory ? await filesBelow(files, `${directory}/${name}`) : undefined;
    found.push(below?.map((inner) => `${name}/${inner}`) ?? [name]);
  }
  return found.flat().sort();
}

/** The files that a file, a directory or a glob names, in the order of their names, without hidden and empty ones. */
export async function dataFiles(
  files: FileStore,
  location: string,
  properties: ReadonlyMap<string, string> = new Map(),
): Promise<StoredFile[]> {
  const found: StoredFile[] = [];
  const visit = async (directory: string): Promise<void> => {
    const entries = (await files.list(directory)).filter(({ name }) => !isHidden(name));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = `${directory}/${entry.name}`;
      if (!entry.directory) found.push({ path, size: entry.size });
      else if (properties.get(RECURSIVE) === 'true' && !isAcid(path)) await visit(path);
      else throw nested(path);
    }
  };
  let matches = 0;
  for (const path of await expand(files, location)) {
    const entry = await files.status(path);
    if (entry) matches++;
    if (entry?.directory) await visit(path);
    else if (entry) found.push({ path, size: entry.size });
  }
  if (matches > 0) return found.filter(({ size }) => size > 0);
  throw new MillraceError('missing-prerequisite', `There is nothing at ${location}.`, 'Correct the path.');
}

async function expand(files: FileStore, location: string): Promise<string[]> {
  const [, directory, glob, rest] = /^([^*?]*)\/([^/]*[*?][^/]*)(.*)$/s.exec(location) ?? [];
  if (!glob) return [location];
  const names = (await files.list(directory)).map(({ name }) => name);
  const paths: string[][] = [];
  for (const name of names.filter((it) => !isHidden(it) && !/[*?]/.test(it) && matchesGlob(glob, it)).sort()) {
    paths.push(await expand(files, `${directory}/${name}${rest}`));
  }
  return paths.flat();
}

const isAcid = (path: string): boolean => /^(base|delta|delete_delta)_\d/.test(nameOf(path));

function nested(path: string): MillraceError {
  const table = 'For a Hive table, use --hcatalog-table.';
  return isAcid(path)
    ? new MillraceError('unsupported', `${path} is part of a transactional table, whose files are not its rows.`, table)
    : new MillraceError('unsupported', `${path} is a directory.`, `${table} Otherwise add -D${RECURSIVE}=true.`);
}
