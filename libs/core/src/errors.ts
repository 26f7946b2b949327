/** What the commit loop, or whoever catches an error, does next. */
export type ErrorAction = 'retry' | 'dead-letter' | 'park' | 'exit';

/** The one table from an error's code to what happens next. An error with no code exits. */
export const ERROR_ACTIONS = {
  'bad-usage': 'exit',
  'bad-config': 'exit',
  'missing-prerequisite': 'exit',
  /** A login was refused. */
  'access-denied': 'exit',
  'missing-grant': 'exit',
  /** A server's version or settings do not suit. */
  'server-settings': 'exit',
  /** A server refused a request that it would refuse again. */
  'request-refused': 'exit',
  /** Another copy of this source took over. */
  fenced: 'exit',
  /** A checkpoint belongs to another server. */
  'wrong-origin': 'exit',
  /** A source's topic has records, and its checkpoint is gone. */
  'checkpoint-lost': 'exit',
  /** A stored value is damaged, or was written by a later release. */
  'unknown-format': 'exit',
  /** No connection, a broken one, or no answer in time. */
  unreachable: 'retry',
  /** A server answered with a passing fault. */
  'server-fault': 'retry',
  /** Another writer moved the positions, or ended our transaction. */
  conflict: 'retry',
  'bad-record': 'dead-letter',
  'value-not-held': 'dead-letter',
  /** A topic, subject or table belongs to someone else. */
  'wrong-owner': 'park',
  /** The table does not cover a schema yet. This ends by itself. */
  'awaiting-detector': 'park',
  /** A table cannot be verified while it is copied, parked or behind a schema change. */
  'not-settled': 'park',
  'awaiting-approval': 'park',
  paused: 'park',
  'schema-not-followed': 'park',
  /** A table, type or kind of event that Millrace cannot copy exactly. */
  unsupported: 'park',
  'mostly-bad-records': 'park',
  /** Records that were still to be read are gone. */
  'records-lost': 'park',
  'corrupt-data': 'park',
  'limit-exceeded': 'park',
  /** The local disk is full, damaged or closed to us. */
  'cache-fault': 'park',
} as const satisfies Record<string, ErrorAction>;

export type ErrorCode = keyof typeof ERROR_ACTIONS;

/** An error as it is stored and shown. */
export interface Problem {
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
}

/** `message` names the cause and `remedy` what to do, each in whole sentences. Neither may hold a secret. */
export class MillraceError extends Error {
  override readonly name = 'MillraceError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly remedy: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function actionFor(error: unknown): ErrorAction {
  return error instanceof MillraceError ? ERROR_ACTIONS[error.code] : 'exit';
}

export function hasCode(error: unknown, code: ErrorCode): error is MillraceError {
  return error instanceof MillraceError && error.code === code;
}

export function exitCodeFor(error: unknown): 1 | 2 {
  return hasCode(error, 'bad-usage') || hasCode(error, 'bad-config') ? 2 : 1;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof MillraceError) return { code: error.code, message: error.message, remedy: error.remedy };
  return { code: 'internal', message: messageOf(error), remedy: 'This is a fault in Millrace; please report it.' };
}
