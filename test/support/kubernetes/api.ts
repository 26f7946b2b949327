import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';

/** Calls the API server. A refusal is thrown, with the server's message and its `code`. */
export function apiOf({ url, token, caFile }) {
  const ca = readFileSync(caFile);
  return async (method, path, body) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const text = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': type,
      'content-length': Buffer.byteLength(text),
    };
    const [response] = await once(request(url + path, { method, headers, ca }).end(text), 'response');
    const reply = await json(response);
    if (response.statusCode >= 400) throw Object.assign(new Error(reply.message), { code: response.statusCode });
    return reply;
  };
}

/** Pods that break the restricted level are refused there, and workloads that would make such pods get a warning. */
export function createRestrictedNamespace(api, name) {
  const labels = Object.fromEntries(
    ['enforce', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'restricted']),
  );
  return api('POST', '/api/v1/namespaces', { metadata: { name, labels } });
}

/** A kind of an operator that is not installed. The server takes any fields for it. */
export function declareKind(api, group, version, kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return api('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  });
}
