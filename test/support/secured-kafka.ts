import { generateKeyPairSync, sign } from 'node:crypto';
import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from 'kafkajs';

/** An identity provider's keys and tokens. */
export class TokenSigner {
  keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  /** For `startKafka`. */
  oauth = { audience: 'kafka', jwks: { keys: [{ ...this.keys.publicKey.export({ format: 'jwk' }), kid: 'one' }] } };

  token(user, seconds, aud = this.oauth.audience) {
    const now = Math.floor(Date.now() / 1000);
    const parts = [
      { alg: 'RS256', kid: 'one' },
      { sub: user, aud, iat: now, exp: now + seconds },
    ];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return `${signed}.${sign('sha256', Buffer.from(signed), this.keys.privateKey).toString('base64url')}`;
  }
}

/** `Read` as `READ`, and `transactional id` as `TRANSACTIONAL_ID`. */
export const constantOf = (name) => name.replace(/ |(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase();

/** Each of `rights` has a `resource`, a `name` (a prefix if it ends in `*`) and `operations`. */
export function allow(admin, user, rights) {
  const acl = rights.flatMap(({ resource, name, operations }) =>
    operations.map((operation) => ({
      resourceType: AclResourceTypes[constantOf(resource)],
      resourceName: name.replace(/\*$/, ''),
      resourcePatternType: ResourcePatternTypes[name.endsWith('*') ? 'PREFIXED' : 'LITERAL'],
      principal: `User:${user}`,
      host: '*',
      operation: AclOperationTypes[constantOf(operation)],
      permissionType: AclPermissionTypes.ALLOW,
    })),
  );
  return admin.createAcls({ acl });
}
