/** For checking the states when they are read back. */
import { MAX_DECIMAL_PRECISION } from '@millrace/core';
import { z } from 'zod';
import type { ColumnsState, FileState } from './types.js';

const yes = z.literal(true).optional();

export const fileStateSchema: z.ZodType<FileState> = z.object({
  bareCr: yes,
  skipping: yes,
  layout: z
    .object({
      delimiter: z.string().min(1),
      width: z.int().positive(),
      header: z.array(z.string()).optional(),
      decimalComma: yes,
      padded: yes,
    })
    .refine(({ header, width }) => !header || header.length === width)
    .optional(),
});

const inferredType = z.union([
  z.object({ kind: z.enum(['string', 'boolean', 'int64', 'date', 'timestamp', 'instant']) }),
  z
    .object({ kind: z.literal('decimal'), precision: z.int().min(1).max(MAX_DECIMAL_PRECISION), scale: z.int().min(0) })
    .refine(({ precision, scale }) => scale <= precision),
]);

export const columnsStateSchema: z.ZodType<ColumnsState> = z.object({
  version: z.literal(1),
  inferred: z.array(z.object({ name: z.string(), type: inferredType, key: z.string() })),
});
