/** All that a file sink knows of one table. Paths are relative to the table's root, unless they are URLs. */
import { StoredFormat } from '@millrace/contracts';
import { z } from 'zod';
import { stateSchema } from '../state.js';

/** Each may be done again, and by several at once. They are done in this order. */
const stepsSchema = z.object({
  /** Files in the staging directory, each with where it goes. */
  moves: z.array(z.tuple([z.string(), z.string()])),
  /** The partitions that now have another directory, as `retired` tells. */
  relocations: z.array(z.string()),
  removals: z.array(z.string()),
});
export type Steps = z.output<typeof stepsSchema>;
export const NO_STEPS: Steps = { moves: [], relocations: [], removals: [] };

const manifestSchema = z.object({
  /** The id of the table that these files are of. */
  table: z.string(),
  /** Its revision is the manifest's number. */
  state: stateSchema,
  /** What was staged before this revision can no longer be committed. */
  fence: z.int(),
  /** A writer that has lost some races asks for the next manifest. */
  claim: z.string().optional(),
  /** The partitions that compaction has still to look at, each with the time of its last rows. */
  touched: z.record(z.string(), z.number()),
  /** Directories that compaction replaced. `since` is set by the next manifest, when readers have surely been sent on. */
  retired: z.array(
    z.object({ partition: z.string(), directory: z.string(), successor: z.string(), since: z.number().optional() }),
  ),
  /** The directory of each partition that compaction has moved away from its own. */
  standIns: z.record(z.string(), z.string()).optional(),
  /** The generation whose changes a changelog takes, once it is not the one that the table was made for. */
  written: z.object({ generation: z.int(), key: z.array(z.string()) }).optional(),
  /** The view shows the changes that were written after revision `after`, and with `until` not after that one. */
  shown: z.object({ generation: z.int(), after: z.int(), until: z.int().optional() }).optional(),
  /** What is to be done before the next manifest is published. */
  steps: stepsSchema,
});
export type Manifest = z.output<typeof manifestSchema>;
export const manifestFormat = new StoredFormat("A file sink's manifest", 1, manifestSchema);
