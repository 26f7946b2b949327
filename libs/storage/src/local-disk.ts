import type { Stats } from 'node:fs';
import { type FileHandle, link, mkdir, open, opendir, rename, rm, stat, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type ErrorCode, type FileContent, type FileEntry, messageOf, MillraceError } from '@millrace/core';
import { ContentFailure, partsOf } from '@millrace/network';
import { exists } from './base-store.js';
import { DirectoryStore } from './directory-store.js';
import { nameOf, pathOf } from './location.js';

const PAGE_ENTRIES = 1000;

const FAILURES: readonly [RegExp, ErrorCode, string][] = [
  [/^E(NOENT|EXIST|NOTEMPTY|NOTDIR|ISDIR)$/, 'conflict', 'If it lasts, find out who else changes that path.'],
  [/^E(ACCES|PERM|ROFS)$/, 'missing-grant', 'Give this user access to that path.'],
  [/^E(NAMETOOLONG|XDEV|INVAL|LOOP)$|^ERR_/, 'request-refused', 'Correct what the message names.'],
];

/** `file://`. A call that has returned lasts through a power cut. */
export class LocalDisk extends DirectoryStore {
  async close(): Promise<void> {}

  status(path: string): Promise<FileEntry | undefined> {
    return onDisk(() => entryAt(pathOf(path), nameOf(path)));
  }

  async *listPages(directory: string): AsyncGenerator<FileEntry[]> {
    const path = pathOf(directory);
    const pageOf = async (names: string[]): Promise<FileEntry[]> =>
      (await Promise.all(names.map((name) => entryAt(join(path, name), name)))).filter((entry) => entry !== undefined);
    try {
      const names: string[] = [];
      for await (const { name } of await opendir(path, { bufferSize: PAGE_ENTRIES })) {
        if (names.push(name) === PAGE_ENTRIES) yield await pageOf(names.splice(0));
      }
      yield await pageOf(names);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw failureOf(error);
    }
  }

  async write(location: string, content: FileContent): Promise<void> {
    const path = pathOf(location);
    await onDisk(async () => {
      await makeDirectory(dirname(path));
      await opened(path, 'w', async (file) => {
        for await (const part of partsOf(content)) await file.writeFile(part);
        await file.sync();
      });
      await syncDirectory(dirname(path));
    });
  }

  makeDirectory(path: string): Promise<void> {
    return onDisk(() => makeDirectory(pathOf(path)));
  }

  rename(fromLocation: string, toLocation: string): Promise<void> {
    return onDisk(async () => {
      const [from, to] = [pathOf(fromLocation), pathOf(toLocation)];
      if ((await stat(from)).isDirectory()) {
        // The system would replace an empty directory, and refuses any other.
        if (await entryAt(to, '')) throw exists(to);
        await rename(from, to);
      } else {
        await link(from, to);
        // Whoever has swept the old name away has not undone the link.
        await unlink(from).catch(ifAbsent);
      }
      await syncDirectory(dirname(to));
    });
  }

  remove(path: string): Promise<void> {
    return onDisk(() => rm(pathOf(path), { recursive: true }).catch(ifAbsent));
  }

  protected readRange(path: string, offset: number, length = Infinity): Promise<Buffer> {
    return onDisk(() =>
      opened(pathOf(path), 'r', async (file) => {
        const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, (await file.stat()).size - offset)));
        let filled = 0;
        for (let bytesRead = 1; bytesRead > 0 && filled < bytes.length; filled += bytesRead)
          ({ bytesRead } = await file.read(bytes, filled, bytes.length - filled, offset + filled));
        return bytes.subarray(0, filled);
      }),
    );
  }

  protected replace(from: string, to: string): Promise<void> {
    return onDisk(async () => {
      await rename(pathOf(from), pathOf(to));
      await syncDirectory(dirname(pathOf(to)));
    });
  }
}

async function entryAt(path: string, name: string): Promise<FileEntry | undefined> {
  const stats: Stats | undefined = await stat(path).catch(ifAbsent);
  const directory = stats?.isDirectory() ?? false;
  return stats && { name, directory, size: directory ? 0 : stats.size, modifiedMs: Math.floor(stats.mtimeMs) };
}

async function makeDirectory(path: string): Promise<void> {
  const firstMade = await mkdir(path, { recursive: true });
  for (let made = path; firstMade && made.length >= firstMade.length; made = dirname(made))
    await syncDirectory(dirname(made));
}

function syncDirectory(path: string): Promise<void> {
  return opened(path, 'r', (directory) => directory.sync());
}

async function opened<T>(path: string, flags: string, work: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags);
  try {
    return await work(file);
  } finally {
    await file.close();
  }
}

async function onDisk<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw failureOf(error);
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

function ifAbsent(error: unknown): undefined {
  if (!['ENOENT', 'ENOTDIR'].includes(codeOf(error))) throw error;
}

function failureOf(error: unknown): unknown {
  if (error instanceof ContentFailure) return error.cause;
  if (error instanceof MillraceError) return error;
  const [, code, remedy] = FAILURES.find(([pattern]) => pattern.test(codeOf(error))) ?? [
    undefined,
    'server-fault',
    'Check that the disk has room and is sound.',
  ];
  return new MillraceError(code, `The local disk answered ${messageOf(error)}.`, remedy, { cause: error });
}
