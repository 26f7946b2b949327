import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { type AddressInfo, isIP, isIPv6 } from 'node:net';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { type ConsoleConfig, matchesAny } from '@millrace/config';
import { type Logger, problemOf } from '@millrace/core';
import { listen } from '@millrace/service';
import { assetAt, type Content } from './assets.js';
import type { Api } from './browser/api.js';

const DEFAULT_PORT = 8470;
const WORTH_PACKING_BYTES = 32 << 10;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** What answers `/api/NAME`. */
export type Answers = { readonly [Name in keyof Api]: (query: URLSearchParams) => Promise<Api[Name]> };
type Reply = readonly [status: number, content: Content];

const plain = (status: number, text: string): Reply => [status, { type: 'text/plain', body: `${text}\n` }];
const json = (status: number, value: unknown): Reply => [
  status,
  { type: 'application/json', body: JSON.stringify(value) },
];

export async function serveConsole(
  config: ConsoleConfig,
  wake: () => Promise<{ readonly answers: Answers }>,
  logger: Logger,
): Promise<Server> {
  const server = createServer((request, response) => {
    replyTo(request, config, wake)
      .catch((error: unknown) => json(503, problemOf(error)))
      .then((reply) => send(request, response, reply))
      .catch(() => response.destroy());
  });
  const { host } = config;
  await listen(server, { host, port: config.port ?? DEFAULT_PORT }, 'console').catch((error: unknown) => {
    if (config.port !== undefined) throw error;
    return listen(server, { host, port: 0 }, 'console');
  });
  const { port } = server.address() as AddressInfo;
  logger.info({ url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}/` }, 'The console is open.');
  return server;
}

/** A page of another site can reach this server only under that site's own name, by DNS rebinding. */
export function isOwnHost(header: string | undefined, { host, allowedHosts }: ConsoleConfig): boolean {
  const [, address, name = address] =
    /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(header?.toLowerCase() ?? '') ?? [];
  return (
    name !== undefined && (isIP(name) !== 0 || matchesAny(['localhost', host.toLowerCase(), ...allowedHosts], name))
  );
}

async function replyTo(
  { method, headers, url = '/' }: IncomingMessage,
  config: ConsoleConfig,
  wake: () => Promise<{ readonly answers: Answers }>,
): Promise<Reply> {
  if (!isOwnHost(headers.host, config))
    return plain(421, 'The console does not answer under this name. Add it to `console.allowedHosts`.');
  if (method !== 'GET') return plain(405, 'The console only shows things.');
  const [, path, query] = /^([^?]*)(.*)$/s.exec(url) ?? [];
  if (path.startsWith('/api/')) {
    const [name, { answers }] = [path.slice('/api/'.length), await wake()];
    if (Object.hasOwn(answers, name)) return json(200, await answers[name as keyof Api](new URLSearchParams(query)));
  }
  const asset = await assetAt(path);
  return asset ? [200, asset] : plain(404, 'There is no such page.');
}

async function send(
  request: IncomingMessage,
  response: ServerResponse,
  [status, { type, body }]: Reply,
): Promise<void> {
  const packs = body.length > WORTH_PACKING_BYTES && /\bgzip\b/.test(request.headers['accept-encoding'] ?? '');
  const bytes = packs ? await promisify(gzip)(body, { level: 1 }) : body;
  response.writeHead(status, {
    ...HEADERS,
    'content-type': `${type}; charset=utf-8`,
    ...(packs && { 'content-encoding': 'gzip' }),
    ...(status === 405 && { allow: 'GET' }),
  });
  response.end(bytes);
}
