import { expect, test } from 'vitest';
import { failureOf } from '../src/objects/failures.js';

test.each([
  [404, 'No such object: lake/user_credentials/part-0', 'conflict'],
  [429, 'The object lake/authentications/part-0 exceeded a rate limit', 'server-fault'],
  [410, 'The upload has ended', 'server-fault'],
  [400, 'RequestTimeout: The socket was idle', 'server-fault'],
  [400, 'InvalidBlockList', 'conflict'],
  [400, 'ExpiredToken: The token has expired', 'access-denied'],
  [403, 'AuthenticationFailed', 'access-denied'],
  [403, 'AccessDenied: Access Denied', 'missing-grant'],
  [undefined, 'CredentialsProviderError: None were found', 'access-denied'],
  [undefined, 'Error: read ECONNRESET', 'unreachable'],
  [501, 'NotImplemented', 'request-refused'],
])('status %s with "%s" is %s', (status, reason, code) => {
  expect(failureOf('Reading', { status, reason }).code).toBe(code);
});
