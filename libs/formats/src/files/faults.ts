import { MillraceError } from '@millrace/core';
import { MAX_FILE_COLUMNS } from './limits.js';

/** As it reads in a sentence. */
export type FormatTitle = 'Parquet' | 'ORC' | 'Avro' | 'text' | 'data';

const article = (format: FormatTitle): string => (format === 'ORC' || format === 'Avro' ? 'n' : '');

/** `cause` completes a sentence. */
export function damagedFile(format: FormatTitle, cause: string, options?: ErrorOptions): MillraceError {
  return new MillraceError(
    'corrupt-data',
    `A${article(format)} ${format} file is damaged: ${cause}.`,
    'Restore the file from a backup, or copy the table again.',
    options,
  );
}

export function unreadableFile(format: FormatTitle, what: string, remedy: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `Millrace cannot read a${article(format)} ${format} file with ${what}.`,
    remedy,
  );
}

export function tooManyColumns(format: FormatTitle): MillraceError {
  return unreadableFile(format, `more than ${MAX_FILE_COLUMNS} columns`, 'Write it again with fewer.');
}

/** A reader never rounds. */
export function unheldValue(format: FormatTitle, what: string): MillraceError {
  return unreadableFile(
    format,
    `${what}, which no column holds exactly`,
    'Write the file again with that column as a string.',
  );
}
