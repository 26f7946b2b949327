/**
 * The only file that reaches inside kafkajs. Its public producer and consumer make an object of every record, and
 * have faults with aborted transactions, so we take the layer below: connections, logins and message codecs.
 */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';

const KAFKAJS_VERSION = '2.2.4';

interface Connection {
  readonly socket: Socket;
  readonly requestQueue: {
    push(request: { entry: object; expectResponse: true; sendRequest(): void }): void;
    scheduleCheckPendingRequests(): void;
    maybeThrottle(): void;
  };
  nextCorrelationId(): number;
  failIfNotConnected(): void;
  processData(bytes: Buffer): void;
  rejectRequests(error: Error): void;
}

interface ConnectionPool {
  readonly pool: readonly Connection[];
}

interface Broker {
  readonly versions: Readonly<Record<number, { minVersion: number; maxVersion: number } | undefined>>;
  connect(): Promise<void>;
}

interface Codec {
  readonly request: { apiKey: number; encode(): Promise<{ buffer: Buffer }> };
  readonly response: { decode(payload: Buffer): Promise<unknown> };
}

interface MemberCodec<Fields, Empty = never> {
  encode(fields: Fields & { version: number }): Buffer;
  decode(bytes: Buffer): Fields | Empty;
}

interface ErrorEntry {
  readonly type: string;
  readonly code: number;
  readonly retriable: boolean;
  readonly message: string;
}

interface ScramStep {
  readonly request: { encode(): Promise<Buffer> };
  readonly response: { parse(bytes: Buffer): Promise<unknown> };
}

const require = createRequire(import.meta.url);
const { version } = require('kafkajs/package.json') as { version: string };
if (version !== KAFKAJS_VERSION) throw new Error(`Millrace needs kafkajs ${KAFKAJS_VERSION}, and found ${version}.`);

const Pool = require('kafkajs/src/network/connectionPool') as new (options: object) => ConnectionPool;
const BrokerClient = require('kafkajs/src/broker') as new (options: object) => Broker;
const { createLogger, LEVELS } = require('kafkajs/src/loggers') as {
  createLogger: (options: object) => object;
  LEVELS: { NOTHING: number };
};
const { requests } = require('kafkajs/src/protocol/requests') as {
  requests: Record<string, { protocol(options: { version: number }): (fields: object) => Codec }>;
};
export const { errorCodes } = require('kafkajs/src/protocol/error') as { errorCodes: readonly ErrorEntry[] };
export const { MemberMetadata, MemberAssignment } = require('kafkajs/src/consumer/assignerProtocol') as {
  MemberMetadata: MemberCodec<{ topics: string[]; userData: Buffer }>;
  MemberAssignment: MemberCodec<{ assignment: Record<string, readonly number[]> }, null>;
};
const { SCRAM, DIGESTS } = require('kafkajs/src/broker/saslAuthenticator/scram') as {
  SCRAM: new (...options: unknown[]) => { authenticate(): Promise<void> };
  DIGESTS: Record<string, object>;
};

const CLIENT_ID = 'millrace';
const HEADER_BYTES = 14 + CLIENT_ID.length;
const logger = createLogger({ level: LEVELS.NOTHING, logCreator: () => () => {} });

/** A request, and how to read its reply. */
export interface Message<Reply> {
  readonly apiKey: number;
  readonly version: number;
  readonly body: readonly Buffer[];
  read(payload: Buffer): Reply | Promise<Reply>;
}

/** One of the messages that kafkajs knows. The reply keeps its error codes, for the caller to judge. */
export async function stockMessage<Reply>(name: string, version: number, fields: object): Promise<Message<Reply>> {
  const { request, response } = requests[name].protocol({ version })(fields);
  const body = [(await request.encode()).buffer];
  return { apiKey: request.apiKey, version, body, read: (payload) => response.decode(payload) as Promise<Reply> };
}

/** The bytes of the length before each SASL message. */
export const LENGTH_BYTES = 4;

/** Proves the password, and checks that the broker knows it too. What `step` throws comes out as it is. */
export async function scram(
  digest: 'SHA256' | 'SHA512',
  username: string,
  password: string,
  step: (bytes: Buffer) => Promise<Buffer>,
): Promise<void> {
  let failure: unknown;
  const exchange = async ({ request, response }: ScramStep): Promise<unknown> => {
    const reply = step((await request.encode()).subarray(LENGTH_BYTES));
    return response.parse(await reply.catch((error: unknown) => Promise.reject((failure = error))));
  };
  try {
    await new SCRAM({ username, password }, '', 0, logger, exchange, DIGESTS[digest]).authenticate();
  } catch (error) {
    throw failure ?? error;
  }
}

/** One kafkajs connection, over a socket that the caller opens and ends. */
export class DriverConnection {
  private readonly broker: Broker;
  private readonly connection: Connection;

  constructor(host: string, port: number, connectionTimeout: number, open: () => Socket) {
    const socketFactory = ({ onConnect }: { onConnect: () => void }): Socket => {
      const socket = open();
      return socket
        .once('encrypted' in socket ? 'secureConnect' : 'connect', onConnect)
        .once('close', () => connection.rejectRequests(new Error('the connection was closed')));
    };
    const settings = { host, port, clientId: CLIENT_ID, connectionTimeout, enforceRequestTimeout: false };
    const connectionPool = new Pool({ ...settings, socketFactory, logger });
    this.broker = new BrokerClient({ connectionPool, logger });
    const connection = (this.connection = connectionPool.pool[0]);

    // After the first reply, kafkajs would wake every millisecond for ever to look for held-back requests.
    // We hold none back: a broker enforces its quotas by itself.
    connection.requestQueue.scheduleCheckPendingRequests = connection.requestQueue.maybeThrottle = () => {};

    // A frame of negative length would throw inside the socket's listener, and end the process.
    const processData = connection.processData.bind(connection);
    connection.processData = (bytes) => {
      try {
        processData(bytes);
      } catch {
        connection.socket.destroy(new Error("the answer is not in Kafka's protocol"));
      }
    };
  }

  connect(): Promise<void> {
    return this.broker.connect();
  }

  supports({ apiKey, version }: Message<unknown>): boolean {
    const range = this.broker.versions[apiKey];
    return range !== undefined && range.minVersion <= version && version <= range.maxVersion;
  }

  /** Writes the body's buffers as they are; kafkajs's own `send` copies them three times. */
  exchange({ apiKey, version, body }: Message<unknown>): Promise<{ payload: Buffer }> {
    return new Promise((resolve, reject) => {
      const { connection } = this;
      connection.failIfNotConnected();
      const correlationId = connection.nextCorrelationId();
      const header = Buffer.allocUnsafe(HEADER_BYTES);
      header.writeInt32BE(body.reduce((sum, part) => sum + part.length, HEADER_BYTES - 4));
      header.writeInt16BE(apiKey, 4);
      header.writeInt16BE(version, 6);
      header.writeInt32BE(correlationId, 8);
      header.writeInt16BE(CLIENT_ID.length, 12);
      header.write(CLIENT_ID, 14);
      const sendRequest = (): void => {
        connection.socket.cork();
        for (const part of [header, ...body]) connection.socket.write(part);
        connection.socket.uncork();
      };
      connection.requestQueue.push({ entry: { correlationId, resolve, reject }, expectResponse: true, sendRequest });
    });
  }
}
