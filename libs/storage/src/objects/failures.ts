import { type ErrorCode, MillraceError } from '@millrace/core';
import type { Refusal } from './bucket.js';

const CREDENTIALS = 'Check its credentials, as docs/storage.md describes.';
const NO_BUCKET = /^(NoSuchBucket|ContainerNotFound)|bucket does not exist/;

/** The first match of "status reason" wins. A reason may quote a key, so its words count only where the status is vague. */
const FAILURES: readonly [RegExp, ErrorCode, string][] = [
  [
    /^401|^(none|400|403) .*(Credential|Authenticat|InvalidAccessKey|SignatureDoesNotMatch|(Expired|Invalid)Token)/is,
    'access-denied',
    CREDENTIALS,
  ],
  [/^none/, 'unreachable', 'Check the endpoint, and that this machine can reach it.'],
  [/^403/, 'missing-grant', `Give this identity access to that path. ${CREDENTIALS}`],
  [/^(404|409|412|400 InvalidBlockList)/, 'conflict', 'If it lasts, find out who else changes that path.'],
  [/^416/, 'corrupt-data', 'The file is shorter than it should be.'],
  // With 410, GCS says that an upload must start again.
  [
    /^(408|410|429|5(?!01)\d\d|400 RequestTimeout)/,
    'server-fault',
    "If it lasts, check the service's health and limits.",
  ],
];

export function isAbsent({ status, reason }: Refusal): boolean {
  return status === 404 && !NO_BUCKET.test(reason);
}

/** It has no cause, because an SDK's error holds the request and its credentials. */
export function failureOf(about: string, { status, reason }: Refusal): MillraceError {
  const message = `${about} failed with ${status ? `HTTP ${status}, ` : ''}${reason.replace(/\.$/, '')}.`;
  if (NO_BUCKET.test(reason))
    return new MillraceError('server-settings', message, 'Create the bucket or container, or correct its name.');
  const [, code, remedy] = FAILURES.find(([pattern]) => pattern.test(`${status ?? 'none'} ${reason}`)) ?? [
    undefined,
    'request-refused',
    'Correct what the message names.',
  ];
  return new MillraceError(code, message, remedy);
}
