/** Kafka's error codes, as Millrace's. */
import { type ErrorCode, MillraceError } from '@millrace/core';
import { errorCodes } from './driver.js';

/** kafkajs's list ends at 88. */
const LATER_CODES = [
  { code: 89, type: 'THROTTLING_QUOTA_EXCEEDED', retriable: true },
  { code: 90, type: 'PRODUCER_FENCED', retriable: false },
  { code: 100, type: 'UNKNOWN_TOPIC_ID', retriable: true },
  { code: 103, type: 'INCONSISTENT_TOPIC_ID', retriable: true },
  { code: 105, type: 'TRANSACTIONAL_ID_NOT_FOUND', retriable: false },
];
const KNOWN = new Map([...errorCodes, ...LATER_CODES].map((entry) => [entry.code, entry]));

type Meaning = readonly [code: ErrorCode, remedy: string];

export const RAISE_SIZE_LIMIT =
  "Raise the topic's max.message.bytes; kafka.topics.maxRecordBytes sets it for topics that are yet to be made.";

const PASSING: Meaning = ['server-fault', "Millrace tries again. If it goes on, look at the brokers' logs."];
const REFUSED: Meaning = ['request-refused', "Look at the brokers' logs for the reason."];
const GRANT_IT =
  "Allow it in Kafka's ACLs. `millrace check` names each one that is missing, and docs/privileges.md lists them all.";
const NOT_GRANTED: Meaning = ['missing-grant', GRANT_IT];
const TRANSACTION_ENDED: Meaning = ['conflict', 'Millrace goes on from its last checkpoint.'];
const TOO_LARGE: Meaning = ['limit-exceeded', RAISE_SIZE_LIMIT];
const BAD_SETTINGS: Meaning = ['bad-config', 'Change kafka.topics to suit the cluster, or create the topic yourself.'];

/** Any other code is `PASSING` or `REFUSED`, as the protocol calls it retriable or not. */
const MEANINGS: Readonly<Record<string, Meaning | undefined>> = {
  UNKNOWN: PASSING,
  BROKER_NOT_AVAILABLE: PASSING,
  REPLICA_NOT_AVAILABLE: PASSING,
  CORRUPT_MESSAGE: ['corrupt-data', "Check the brokers' disks and logs."],
  OFFSET_OUT_OF_RANGE: [
    'records-lost',
    'Those records were deleted or lost before they were read. Copy the table again, and consider a longer retention.',
  ],
  // Kafka 4 refuses a record from over an hour ahead. The same bytes would be refused again, so they are made anew.
  INVALID_TIMESTAMP: ['conflict', "Correct this machine's clock, or the brokers'. Millrace then goes on."],
  MESSAGE_TOO_LARGE: TOO_LARGE,
  RECORD_LIST_TOO_LARGE: TOO_LARGE,
  INVALID_TOPIC_EXCEPTION: [
    'unsupported',
    'A topic name has at most 249 letters, digits, ".", "_" and "-", and Kafka takes "." and "_" for the same. ' +
      'Rename the table or the source, or exclude the table.',
  ],
  INVALID_PARTITIONS: BAD_SETTINGS,
  INVALID_REPLICATION_FACTOR: BAD_SETTINGS,
  INVALID_CONFIG: BAD_SETTINGS,
  POLICY_VIOLATION: BAD_SETTINGS,
  INVALID_TRANSACTION_TIMEOUT: ['server-settings', "Raise the brokers' transaction.max.timeout.ms to 90000 or more."],
  TOPIC_AUTHORIZATION_FAILED: NOT_GRANTED,
  GROUP_AUTHORIZATION_FAILED: NOT_GRANTED,
  CLUSTER_AUTHORIZATION_FAILED: NOT_GRANTED,
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: NOT_GRANTED,
  UNKNOWN_MEMBER_ID: ['conflict', 'Stop the consumers that use this group.'],
  INCONSISTENT_GROUP_PROTOCOL: ['request-refused', 'Stop the other consumers that use this group, or rename the sink.'],
  INVALID_SESSION_TIMEOUT: ['server-settings', "Lower the brokers' group.min.session.timeout.ms to 10000 or less."],
  INVALID_PRODUCER_EPOCH: TRANSACTION_ENDED,
  PRODUCER_FENCED: TRANSACTION_ENDED,
  INVALID_TXN_STATE: TRANSACTION_ENDED,
  INVALID_PRODUCER_ID_MAPPING: TRANSACTION_ENDED,
  UNKNOWN_PRODUCER_ID: TRANSACTION_ENDED,
  OUT_OF_ORDER_SEQUENCE_NUMBER: TRANSACTION_ENDED,
  DUPLICATE_SEQUENCE_NUMBER: TRANSACTION_ENDED,
  TRANSACTION_COORDINATOR_FENCED: TRANSACTION_ENDED,
};

/** The part of a reply that says how it went. */
export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

export function errorName({ errorCode }: Outcome): string {
  return KNOWN.get(errorCode)?.type ?? `error ${errorCode}`;
}

export class Refusal extends MillraceError {
  readonly kafkaName: string;

  /** `action` completes "Kafka refused to". */
  constructor(outcome: Outcome, action: string) {
    const name = errorName(outcome);
    const [code, remedy] = MEANINGS[name] ?? (KNOWN.get(outcome.errorCode)?.retriable ? PASSING : REFUSED);
    const detail = outcome.errorMessage ? ` (${outcome.errorMessage.replace(/\.$/, '')})` : '';
    super(code, `Kafka refused to ${action}: ${name}${detail}.`, remedy);
    this.kafkaName = name;
  }
}

export function check(outcome: Outcome, action: string): void {
  if (outcome.errorCode !== 0) throw new Refusal(outcome, action);
}

/** The coordinator is still finishing the previous transaction, which takes a millisecond or so. */
export function isCoordinatorBusy(error: unknown): boolean {
  return error instanceof Refusal && error.kafkaName === 'CONCURRENT_TRANSACTIONS';
}

export function passingFault(message: string): MillraceError {
  return new MillraceError(PASSING[0], message, PASSING[1]);
}

export function unreachable(address: string, reason: string, hint = ''): MillraceError {
  const remedy = `${hint} Check that Kafka is running, that kafka.brokers names it, and that it advertises a reachable address.`;
  return new MillraceError('unreachable', `Kafka at ${address} cannot be reached: ${reason}.`, remedy.trimStart());
}

/** A server's own words may repeat what it was sent. */
export function withoutSecrets(text: string, secrets: readonly (string | undefined)[]): string {
  return secrets.reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, '***') : rest), text);
}

export function topicGone(topic: string): MillraceError {
  const message = `Topic ${topic} is absent, or was deleted and made again.`;
  return new MillraceError('conflict', message, 'Millrace looks the topic up anew.');
}
