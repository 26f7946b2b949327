import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { messageOf, Turns } from '@millrace/core';
import hive from 'hive-driver';
import thrift from 'thrift';
import { statementError } from '../errors.js';
import type { Channel } from './channel.js';

export type Commands = hive.HiveDriver;
type DriverParts = ConstructorParameters<typeof hive.HiveDriver>;

/**
 * hive-driver's commands, one at a time, over a channel of ours. Its own connections are left out: they have no
 * deadlines, leave calls waiting when the socket closes, trust any certificate and cannot encrypt with Kerberos.
 */
export class Driver {
  private readonly turns = new Turns();
  private readonly commands: Commands;
  private current = { timeoutMs: 0, reject: (_error: unknown): void => {} };

  constructor(readonly channel: Channel) {
    const stream = Object.assign(new EventEmitter(), {
      write: (request: Buffer): void => {
        const { timeoutMs, reject } = this.current;
        channel.send(request, timeoutMs).then((reply) => stream.emit('data', reply), reject);
      },
    });
    const connection = new thrift.Connection(stream as unknown as Socket);
    connection.connected = true;
    connection.on('error', (error) => {
      channel.break(messageOf(error));
      this.current.reject(statementError(messageOf(error)));
    });
    const service = hive.thrift.TCLIService as thrift.TClientConstructor<DriverParts[1]>;
    const types = hive.thrift.TCLIService_types as DriverParts[0];
    this.commands = new hive.HiveDriver(types, thrift.createClient(service, connection));
  }

  call<T>(timeoutMs: number, command: (commands: Commands) => Promise<T>): Promise<T> {
    const run = (resolve: (reply: T) => void, reject: (error: unknown) => void): void => {
      this.current = { timeoutMs, reject };
      command(this.commands).then(resolve, reject);
    };
    return this.turns.take(() => new Promise(run));
  }
}
