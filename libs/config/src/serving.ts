import { z } from 'zod';
import { count, text } from './scalars.js';

export const probesSchema = z.strictObject({
  port: count(1, 65_535).describe('Serves `/livez` and `/readyz` on this port.'),
  host: text.default('127.0.0.1').describe('The address to listen on.'),
});
export type ProbesConfig = z.output<typeof probesSchema>;
