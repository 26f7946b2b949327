import type { MysqlAddress } from '@millrace/config';
import { type ErrorCode, MillraceError } from '@millrace/core';
import { quoteName } from './quoting.js';

/** An error packet. */
export class ServerError extends Error {
  constructor(
    readonly errno: number,
    message: string,
  ) {
    super(message);
  }
}

export function mysqlErrorNumber(error: unknown): number | undefined {
  return error instanceof Error && error.cause instanceof ServerError ? error.cause.errno : undefined;
}

export function serverName({ host, port }: MysqlAddress): string {
  return `MySQL at ${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function unreachable(address: MysqlAddress, reason: string): MillraceError {
  return new MillraceError(
    'unreachable',
    `${serverName(address)} cannot be reached: ${reason}.`,
    'Check that the server is running, and that the host and port in the URL are right.',
  );
}

export function tableChanged(database: string, table: string): MillraceError {
  return new MillraceError('conflict', `${quoteName(database, table)} changed while it was being read.`, READ_AGAIN);
}

const READ_AGAIN = "Millrace reads the table's definition again; if this repeats, check that the table exists.";
const WAIT = "Millrace tries again; if this repeats, see the server's error log.";

/** Numbers are from the servers' error references; 1927 and 4052 are MariaDB's. */
const KNOWN_ERRORS: readonly (readonly [ErrorCode, remedy: string, errnos: readonly number[]])[] = [
  ['access-denied', 'Check the user and password in the URL, and the hosts that the account allows.', [1045, 1698]],
  ['access-denied', 'Create the account for this host, or run FLUSH HOSTS if the host is blocked.', [1129, 1130]],
  ['access-denied', 'Give the account a new password, or unlock it, with ALTER USER.', [1820, 1862, 3118, 3955, 4151]],
  ['access-denied', 'Add a `tls` section, or put sslMode=VERIFY_IDENTITY in the URL.', [3159]],
  ['conflict', READ_AGAIN, [1049, 1054, 1146, 1412, 1615]],
  ['records-lost', 'Copy the tables again, and keep binlogs longer with binlog_expire_logs_seconds.', [1236]],
  ['server-fault', WAIT, [1037, 1040, 1041, 1053, 1135, 1152, 1158, 1159, 1160, 1161, 1203, 1205, 1213, 1226]],
  ['server-fault', WAIT, [1042, 1043, 1080, 1154, 1155, 1156, 1157, 1184, 1637, 3168]],
  ['server-fault', WAIT, [1047, 1317, 1461, 1927, 1969, 3024, 3032, 3169, 4031, 4052]],
];

const NO_PRIVILEGE = [1044, 1142, 1143, 1227];
const BINLOG_ERROR = 1236;
/** The other faults that share the number of a purged binlog. */
const PASSING_BINLOG_FAULT = /same server_uuid|same server_id|Unknown error|Failed on my_net_write/i;

/** `account` is quoted for a GRANT, and `grant` is what the failed statement needed, as in `SELECT ON db.t`. */
export function refusal(address: MysqlAddress, cause: ServerError, account: string, grant?: string): MillraceError {
  const message = `${serverName(address)} answered: ${cause.message.replace(/\.$/, '')} (error ${cause.errno}).`;
  const error = (code: ErrorCode, remedy: string): MillraceError => new MillraceError(code, message, remedy, { cause });
  // MariaDB refuses a binlog dump with the number of a refused login.
  if (NO_PRIVILEGE.includes(cause.errno) || (grant && cause.errno === 1045)) {
    return error('missing-grant', `As an administrator, run: GRANT ${grant ?? grantNamedBy(cause)} TO ${account};`);
  }
  if (cause.errno === BINLOG_ERROR && PASSING_BINLOG_FAULT.test(cause.message)) return error('server-fault', WAIT);
  const [code, remedy] = KNOWN_ERRORS.find(([, , errnos]) => errnos.includes(cause.errno)) ?? [];
  return error(code ?? 'request-refused', remedy ?? "Correct what the server's message names.");
}

function grantNamedBy({ message }: ServerError): string {
  const global = /\(at least one of\) the (.+) privilege/.exec(message)?.[1].split(/, ?| or /);
  if (global) return `${global.find((name) => name !== 'SUPER') ?? 'SUPER'} ON *.*`;
  const database = /to database '(.*)'$/.exec(message)?.[1];
  return `${/^([A-Z ]+) command denied/.exec(message)?.[1] ?? 'SELECT'} ON ${database ? quoteName(database) : '*'}.*`;
}
