import type { HdfsConfig } from '@millrace/config';
import { type FileContent, type FileEntry, hasCode, MillraceError } from '@millrace/core';
import { jsonOf } from '@millrace/network';
import { exists, notDirectory } from './base-store.js';
import { DirectoryStore } from './directory-store.js';
import { hdfsPath } from './hdfs-path.js';
import { nameOf } from './location.js';
import { WebHdfsClient } from './webhdfs-client.js';
import { expectStatus, fieldOf, isAbsent, type Reply } from './webhdfs-reply.js';

interface FileStatus {
  readonly pathSuffix: string;
  readonly type: string;
  readonly length: number;
  readonly modificationTime: number;
}

interface DirectoryListing {
  readonly partialListing: { FileStatuses: { FileStatus: FileStatus[] } };
  readonly remainingEntries: number;
}

export class WebHdfs extends DirectoryStore {
  private readonly client: WebHdfsClient;
  /** A NameNode heeds `renameoptions`, and shows it by an empty answer. HttpFS ignores them. */
  private heedsOptions = false;

  constructor(config: HdfsConfig) {
    super();
    this.client = new WebHdfsClient(config);
  }

  async ping(): Promise<void> {
    fieldOf(await this.client.askNameNode('GETFILESTATUS', '/'), 'FileStatus');
  }

  async close(): Promise<void> {
    this.client.close();
  }

  async status(path: string): Promise<FileEntry | undefined> {
    const reply = await this.client.askNameNode('GETFILESTATUS', hdfsPath(path));
    return isAbsent(reply) ? undefined : entryOf(fieldOf(reply, 'FileStatus'), nameOf(path));
  }

  async *listPages(directory: string): AsyncGenerator<FileEntry[]> {
    const path = hdfsPath(directory);
    for (let startAfter: string | undefined; ;) {
      const reply = await this.client.askNameNode('LISTSTATUS_BATCH', path, { startAfter });
      if (isAbsent(reply)) return;
      const { partialListing, remainingEntries } = fieldOf<DirectoryListing>(reply, 'DirectoryListing');
      const page = partialListing.FileStatuses.FileStatus.map((status) => entryOf(status, status.pathSuffix));
      if (page[0]?.name === '') throw notDirectory(path);
      startAfter = page.at(-1)?.name;
      yield page;
      if (!remainingEntries) return;
    }
  }

  async write(path: string, content: FileContent): Promise<void> {
    expectStatus(await this.client.askDataNode('CREATE', hdfsPath(path), { overwrite: 'true' }, content), 201);
  }

  async makeDirectory(path: string): Promise<void> {
    expectDone(await this.client.askNameNode('MKDIRS', hdfsPath(path)));
  }

  /** With any `renameoptions`, HDFS refuses a target that exists. With none, it would move `from` into a directory. */
  rename(from: string, to: string): Promise<void> {
    return this.renameWith('NONE', from, to);
  }

  async remove(location: string): Promise<void> {
    const path = hdfsPath(location);
    const reply = await this.client.askNameNode('DELETE', path, { recursive: 'true' });
    // HDFS says false both for a path that it left and for one that was absent.
    if (fieldOf<boolean>(reply, 'boolean') || isAbsent(await this.client.askNameNode('GETFILESTATUS', path))) return;
    expectDone(reply);
  }

  protected async readRange(path: string, offset: number, length: number | undefined): Promise<Buffer> {
    try {
      return expectStatus(await this.client.askDataNode('OPEN', hdfsPath(path), { offset, length }), 200).body;
    } catch (error) {
      // HttpFS answers an offset past the end as it does a passing fault.
      const file = offset > 0 && hasCode(error, 'server-fault') && (await this.status(path));
      if (file && file.size <= offset) return Buffer.alloc(0);
      throw error;
    }
  }

  protected replace(from: string, to: string): Promise<void> {
    return this.renameWith('OVERWRITE', from, to);
  }

  private async renameWith(renameoptions: string, from: string, to: string): Promise<void> {
    // HttpFS would trim a space off the end.
    const query = { destination: this.heedsOptions ? hdfsPath(to) : hdfsPath(to).replace(/\s$/, '$&/'), renameoptions };
    if (!this.heedsOptions) {
      const target = jsonOf<{ FileStatus: FileStatus }>(await this.client.askNameNode('GETFILESTATUS', hdfsPath(to)));
      if (target?.FileStatus?.type === 'DIRECTORY') throw exists(to);
    }
    const reply = expectStatus(await this.client.askNameNode('RENAME', hdfsPath(from), query), 200);
    this.heedsOptions = reply.body.length === 0;
    if (!this.heedsOptions) expectDone(reply);
  }
}

function entryOf({ type, length, modificationTime }: FileStatus, name: string): FileEntry {
  return { name, directory: type === 'DIRECTORY', size: length, modifiedMs: modificationTime };
}

function expectDone(reply: Reply): void {
  if (fieldOf<boolean>(reply, 'boolean')) return;
  throw new MillraceError('conflict', `${reply.about} was not carried out.`, "If it lasts, see the NameNode's log.");
}
