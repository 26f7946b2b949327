import { once } from 'node:events';
import type { Server } from 'node:http';
import type { Address } from '@millrace/config';
import { messageOf, MillraceError } from '@millrace/core';

/** `section` is the part of the config that gave the address. */
export async function listen(server: Server, { host, port }: Address, section: string): Promise<void> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `The ${section} cannot listen on ${host}:${port}: ${messageOf(cause)}.`;
    const remedy = `Give each process a free \`${section}.port\`, and a \`${section}.host\` that this machine has.`;
    throw new MillraceError('bad-config', message, remedy, { cause });
  }
}
