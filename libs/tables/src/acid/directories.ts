/** Which directories of a transactional table a reader sees: the rules of Hive's `AcidUtils.getAcidState`. */
import { type FileEntry, isHidden, MillraceError, type Visibility } from '@millrace/core';

export interface AcidDirectory {
  readonly name: string;
  readonly kind: 'base' | 'delta' | 'delete_delta';
  /** The write ids that it may hold. */
  readonly first: number;
  readonly last: number;
  /** -1 without a statement suffix. */
  readonly statement: number;
}

/** The committed write ids of one table. */
export class WriteIds {
  constructor(
    readonly high: number,
    /** Open or aborted. */
    readonly invalid: ReadonlySet<number>,
  ) {}

  static readonly NONE = new WriteIds(0, new Set());

  static of({ highWriteId, invalidWriteIds }: Visibility): WriteIds {
    return new WriteIds(Number(highWriteId), new Set(Array.from(invalidWriteIds, Number)));
  }

  has(writeId: number): boolean {
    return writeId <= this.high && !this.invalid.has(writeId);
  }

  with(writeId: number): WriteIds {
    const invalid = new Set(this.invalid);
    for (let id = this.high + 1; id < writeId; id++) invalid.add(id);
    invalid.delete(writeId);
    return new WriteIds(Math.max(this.high, writeId), invalid);
  }

  /** Whether some id of the range is here, and not in `earlier`. */
  addsTo(earlier: WriteIds, { first, last }: Pick<AcidDirectory, 'first' | 'last'>): boolean {
    for (let id = Math.max(first, earlier.high + 1); id <= Math.min(last, this.high); id++)
      if (this.has(id)) return true;
    return [...earlier.invalid].some((id) => id >= first && id <= last && this.has(id));
  }
}

const NAME = /^(?:base_(\d+)|(delta|delete_delta)_(\d+)_(\d+)(?:_(\d+))?)(?:_v(\d+))?$/;

/** Whether the name is that of a base or delta with a later write id than `highWriteId`. */
export function isBeyond(name: string, highWriteId: number): boolean {
  const match = NAME.exec(name);
  return match !== null && Number(match[1] ?? match[4]) > highWriteId;
}

/** The base, if any, then the deltas that it does not hold, in the order of their write ids. */
export function visibleDirectories(
  location: string,
  entries: readonly FileEntry[],
  visibility: Visibility,
): AcidDirectory[] {
  const committed = WriteIds.of(visibility);
  const directories = entries.flatMap((entry) => parse(location, entry, visibility));
  const base = directories
    // A compactor's base holds only committed rows, even if its last write id was aborted.
    .filter(
      ({ kind, name, last }) => kind === 'base' && (name.includes('_v') ? last <= committed.high : committed.has(last)),
    )
    .sort((a, b) => a.last - b.last || a.name.localeCompare(b.name, 'en', { numeric: true }))
    .at(-1);
  const deltas = directories
    .filter((directory) => directory.kind !== 'base' && committed.addsTo(WriteIds.NONE, directory))
    .sort((a, b) => a.first - b.first || b.last - a.last || a.statement - b.statement);
  const visible = base ? [base] : [];
  let covered = base?.last ?? 0;
  for (const delta of deltas) {
    if (delta.last > covered || isBeside(delta, visible)) visible.push(delta);
    covered = Math.max(covered, delta.last);
  }
  return visible;
}

/** One write makes a directory for each statement and kind, and one compaction a directory for each kind. */
function isBeside(delta: AcidDirectory, visible: readonly AcidDirectory[]): boolean {
  const previous = visible.at(-1);
  if (!previous || previous.kind === 'base' || previous.first !== delta.first || previous.last !== delta.last)
    return false;
  if (previous.statement >= 0) return true;
  const twins = visible
    .slice(-2)
    .filter(({ first, last, kind }) => first === delta.first && last === delta.last && kind === delta.kind);
  return delta.statement < 0 && twins.length === 0;
}

function parse(location: string, { name, directory, size }: FileEntry, visibility: Visibility): AcidDirectory[] {
  if (isHidden(name) || (!directory && size === 0)) return [];
  const match = directory ? NAME.exec(name) : null;
  if (!match) throw notAcid(`${location}/${name}`);
  const [, base, kind, first, last, statement, compactor] = match as (string | undefined)[];
  if (compactor && !visibility.isCommitted(BigInt(compactor))) return [];
  if (base) return [{ name, kind: 'base', first: 0, last: Number(base), statement: -1 }];
  const range = { first: Number(first), last: Number(last), statement: Number(statement ?? -1) };
  return [{ name, kind: kind === 'delta' ? kind : 'delete_delta', ...range }];
}

export function notAcid(path: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `${path} holds rows with no row ids, as LOAD DATA or a conversion leaves them.`,
    "Give them ids with ALTER TABLE ... COMPACT 'major', and wait for the old files to be cleaned up.",
  );
}
