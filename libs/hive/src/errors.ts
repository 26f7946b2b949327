import { type ErrorCode, MillraceError } from '@millrace/core';

const MAX_TEXT_LENGTH = 1000;
const DENIED = /AccessControlException|AuthorizationException|Permission denied/;
const GRANT = 'Grant that user the privilege; docs/privileges.md lists what is needed.';
const CORRECT = "Correct what the message names. The metastore's log has the details.";

/** Hive's text up to the first Java stack frame, on one line. */
export function withoutStack(text: string): string {
  return text
    .split(/\n[ \t]*(?:at |Stack trace:)/, 1)[0]
    .replaceAll(/\s+/g, ' ')
    .trim()
    .slice(0, MAX_TEXT_LENGTH)
    .replace(/\.$/, '');
}

export function statementError(text: string): MillraceError {
  const message = `Hive failed the statement: ${withoutStack(text)}.`;
  if (DENIED.test(text)) return new MillraceError('missing-grant', message, GRANT);
  if (/Invalid (Session|Operation)Handle/.test(text)) {
    return new MillraceError('server-fault', message, 'HiveServer2 ended the session; connect again.');
  }
  return new MillraceError('request-refused', message, "Correct the statement. HiveServer2's log has the details.");
}

/** The first match of "exception: text" wins. MetaException stands for refusals and passing faults alike. */
const METASTORE_ERRORS: readonly [RegExp, ErrorCode, string][] = [
  [
    /^(NoSuchTxn|TxnAborted|NoSuchLock):/,
    'conflict',
    'The transaction has ended. Its work is done again in a new one.',
  ],
  [DENIED, 'missing-grant', GRANT],
  [/^Application: Invalid method name/, 'server-settings', 'Point hive.metastore at a metastore of Hive 3.1 or later.'],
  [/^(?!Meta:|Application:)/, 'request-refused', CORRECT],
  [/maximum length|Data too long|path component name limit|COLUMNS_V2.PRIMARY/, 'request-refused', CORRECT],
  [/not allowed|cannot be declared|[Cc]annot change|location should|Illegal location/, 'request-refused', CORRECT],
];

export function metastoreError(method: string, exception: string, text: string): MillraceError {
  const message = `The metastore failed ${method} with ${exception}Exception: ${withoutStack(text)}.`;
  const match = METASTORE_ERRORS.find(([pattern]) => pattern.test(`${exception}: ${text}`));
  return match
    ? new MillraceError(match[1], message, match[2])
    : new MillraceError('server-fault', message, "If it lasts, see the metastore's log, and check its database.");
}
