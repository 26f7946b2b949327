import { isIP, type Socket } from 'node:net';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import { type Address, isLoopback, type KafkaConfig, tlsOptions } from '@millrace/config';
import type { Logger } from '@millrace/core';
import { type Login, loginOf } from './sasl.js';

/** Opens a plain socket that emits `connect`. */
export type Dial = (address: Address) => Socket;

/** How every connection to a cluster is made. */
export interface Access {
  open(address: Address): Socket;
  readonly logIn: Login | undefined;
}

export function accessOf({ tls, sasl }: KafkaConfig, dial: Dial, logger: Logger): Access {
  const options = tlsOptions(tls === 'off' ? undefined : tls);
  let secureContext: SecureContext | undefined;
  return {
    logIn: sasl && loginOf(sasl, logger),
    open(address) {
      const { host } = address;
      // By each broker's own host: one on loopback may advertise others that are not.
      if (tls === 'off' || (!tls && (!sasl || isLoopback(host)))) return dial(address);
      secureContext ??= createSecureContext(options);
      return connect({ ...options, secureContext, socket: dial(address), host, servername: isIP(host) ? '' : host });
    },
  };
}
