import { z } from 'zod';
import { parsed } from './scalars.js';

const pem = parsed('PEM text, such as ${file:/path/to/file.pem}', (value) =>
  value.includes('-----BEGIN ') ? value : undefined,
);

export const tlsSchema = z
  .strictObject({
    ca: pem
      .optional()
      .describe("The authority that signed the server's certificate. Left out: those that Node trusts."),
    cert: pem.optional().describe('A client certificate.'),
    key: pem.optional().describe("The client certificate's private key."),
    verify: z
      .enum(['identity', 'ca', 'none'])
      .optional()
      .describe('`identity`, the default, checks the signature and the host name; `ca` only the signature.'),
  })
  .refine(({ cert, key }) => !cert === !key, 'expected both cert and key, or neither');
export type TlsConfig = z.output<typeof tlsSchema>;
