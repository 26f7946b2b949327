/** Reads what HiveServer2 instances publish in ZooKeeper. Its records encode numbers and text as Thrift does. */
import type { ConnectionOptions } from 'node:tls';
import type { JavaTls, Properties, ZooKeeperDiscovery } from '@millrace/config';
import { ByteWriter, hasCode, MillraceError } from '@millrace/core';
import { CONNECT_TIMEOUT_MS, secureOptions } from '@millrace/network';
import { Frames } from '../frames.js';
import { Link } from '../link.js';
import { bool, i32, i64, Reader, string } from '../metastore/thrift.js';
import { unreachable, ZOOKEEPER } from '../service.js';

const [GET_DATA, GET_CHILDREN, CLOSE_SESSION] = [4, 8, -11];
const [NO_NODE, NO_AUTH] = [-101, -102];
const NEW_SESSION_PASSWORD = '\0'.repeat(16);
const NODE_NAME = /^serverUri=([^;]+):(\d+)(;|$)/;

export interface Published {
  readonly host: string;
  readonly settings: Properties;
}

/** In a random order, which spreads clients over the servers. */
export async function publishedServers(discovery: ZooKeeperDiscovery, tls: JavaTls): Promise<Published[]> {
  const path = `/${discovery.namespace.replace(/^\/+|\/+$/g, '')}`;
  const options = discovery.tls && (await secureOptions({ ...tls, ...discovery.tls }));
  const failures = [];
  for (const address of shuffled(discovery.ensemble)) {
    const link = new Link(ZOOKEEPER, address);
    try {
      const servers = await readServers(link, options, path);
      if (servers.length > 0) return shuffled(servers);
      const remedy = 'Check that HiveServer2 is running, and zooKeeperNamespace in hive.server.';
      throw new MillraceError('unreachable', `${link.title} lists no HiveServer2 under ${path}.`, remedy);
    } catch (error) {
      if (!link.failure || !hasCode(error, 'unreachable')) throw error;
      failures.push(link.failure);
    } finally {
      link.break('it was read');
    }
  }
  throw unreachable(ZOOKEEPER, failures.join(' or '));
}

function shuffled<T>(items: readonly T[]): T[] {
  const drawn = items.map((item) => ({ item, place: Math.random() }));
  return drawn.sort((a, b) => a.place - b.place).map(({ item }) => item);
}

async function readServers(link: Link, tls: ConnectionOptions | undefined, path: string): Promise<Published[]> {
  await link.connect(tls);
  link.frames = new Frames();
  const hello = new ByteWriter();
  // The protocol's version, the last change seen, the timeout and the session; a read-only server will do.
  i32.write(hello, 0);
  i64.write(hello, 0n);
  i32.write(hello, CONNECT_TIMEOUT_MS);
  i64.write(hello, 0n);
  string.write(hello, NEW_SESSION_PASSWORD);
  bool.write(hello, true);
  await link.exchange(hello.view(), () => true, CONNECT_TIMEOUT_MS);

  const servers = [];
  for (const name of (await ask(link, GET_CHILDREN, path, namesIn)) ?? []) {
    const [, host, port] = NODE_NAME.exec(name) ?? [];
    const data = host && (await ask(link, GET_DATA, `${path}/${name}`, (reader) => string.read(reader)));
    if (!data) continue;
    // A server that publishes no settings has only its address there.
    const pairs = [...data.matchAll(/([^=;]+)=([^;]*)/g)].map(([, key, value]) => [key, value] as const);
    const ports = ['port', 'http.port'].map((key) => [`hive.server2.thrift.${key}`, port] as const);
    servers.push({ host, settings: new Map([...ports, ...pairs]) });
  }
  await ask(link, CLOSE_SESSION, undefined, () => true);
  return servers;
}

function namesIn(reader: Reader): string[] {
  const names = [];
  for (let left = reader.size(); left > 0; left--) names.push(string.read(reader));
  return names;
}

/** Nothing if the node is absent. */
async function ask<T>(
  link: Link,
  operation: number,
  path: string | undefined,
  read: (reader: Reader) => T,
): Promise<T | undefined> {
  const request = new ByteWriter();
  // One request at a time, so its number is always 1. No watch is set.
  for (const number of [1, operation]) i32.write(request, number);
  if (path !== undefined) {
    string.write(request, path);
    bool.write(request, false);
  }
  const decode = (bytes: Buffer): { error: number; result?: T } => {
    const reader = new Reader(bytes);
    // The request's number, and the last change.
    reader.take(12);
    const error = i32.read(reader);
    return error ? { error } : { error, result: read(reader) };
  };
  const { error, result } = await link.exchange(request.view(), decode, CONNECT_TIMEOUT_MS);
  if (!error || error === NO_NODE) return result;
  const message = `${link.title} refused to read ${path} with the error ${error}.`;
  if (error === NO_AUTH) throw new MillraceError('missing-grant', message, ZOOKEEPER.useLogin);
  throw new MillraceError('server-fault', message, "If it lasts, see ZooKeeper's log.");
}
