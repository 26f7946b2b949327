import { z } from 'zod';
import { count, flag, parsed, text } from './scalars.js';

export const probesSchema = z.strictObject({
  port: count(1, 65_535).describe('Serves `/livez`, `/readyz` and [`/metrics`](monitoring.md) on this port.'),
  host: text.default('127.0.0.1').describe('The address to listen on.'),
});
export type ProbesConfig = z.output<typeof probesSchema>;

const hostGlob = parsed('a host name with no port, where * and ? are wildcards', (value) =>
  /^[\w.*?-]+$/.test(value) ? value.toLowerCase() : undefined,
);

export const consoleSchema = z.strictObject({
  enabled: flag.default(true).describe('Serve the [web console](console.md).'),
  port: count(1, 65_535).optional().describe('By default 8470, or any free port if that one is busy.'),
  host: text.default('127.0.0.1').describe('The address to listen on. The console asks for no login.'),
  allowedHosts: z
    .array(hostGlob)
    .default([])
    .describe('The names under which it answers, besides `localhost` and IP addresses; globs too.'),
  contents: flag.default(false).describe('Show the keys and values of dead letters, and the values that causes quote.'),
});
export type ConsoleConfig = z.output<typeof consoleSchema>;
