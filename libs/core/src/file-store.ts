export interface FileEntry {
  readonly name: string;
  readonly directory: boolean;
  readonly size: number;
  /** Since 1970, by the store's clock. 0 for a directory of an object store. */
  readonly modifiedMs: number;
}

/** Hadoop's readers pass over such a file. */
export const isHidden = (name: string): boolean => /^[._]/.test(name);

/** The bytes belong to the store from then on. */
export type FileContent = readonly Uint8Array[] | AsyncIterable<Uint8Array>;

/** Paths are URIs as the metastore gives them, with further segments appended as plain text. */
export interface FileStore {
  status(path: string): Promise<FileEntry | undefined>;
  /** In any order. Empty if the directory is absent. */
  list(directory: string): Promise<FileEntry[]>;
  listPages(directory: string): AsyncIterable<FileEntry[]>;
  /** Exactly `length` bytes, or with no `length` the rest of the file. Fails with `conflict` if the file is gone. */
  read(path: string, offset?: number, length?: number): Promise<Buffer>;
  /** The same bytes, fetched as they are asked for. */
  readStream(path: string, offset?: number, length?: number): AsyncIterable<Buffer>;
  /** Creates or replaces a file, and its parents. Where there are real directories, readers can see a part of it. */
  write(path: string, content: FileContent): Promise<void>;
  /**
   * The file appears whole, and of several callers one gets true. After a failure it may exist or not, and a sibling
   * `.<name>.<random>.tmp` may be left.
   */
  createIfAbsent(path: string, content: readonly Uint8Array[]): Promise<boolean>;
  /**
   * Moves one file within its store, over any file at `to`, and makes the parents. It is safe to repeat: it fails
   * with `conflict` only if neither path exists.
   */
  move(from: string, to: string): Promise<void>;
  /** Whether `rename` works there. It does not on object stores. */
  renamesAtomically(path: string): boolean;
  /** Fails with `conflict` if `from` or the parent of `to` is gone, or `to` exists, even as a directory. */
  rename(from: string, to: string): Promise<void>;
  makeDirectory(path: string): Promise<void>;
  /** With all that is below it. An absent path is no error. */
  remove(path: string): Promise<void>;
}
