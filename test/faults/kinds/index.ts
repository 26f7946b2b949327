import { commitFaults } from './commits.js';
import { connectionFaults } from './connections.js';
import { diskFaults } from './disks.js';
import { kafkaFaults } from './kafka.js';
import { processFaults } from './processes.js';
import { restartFaults } from './restarts.js';

/**
 * A kind has a `name`, and a `weight` for how often it is dealt. It strikes an instance of a service `among` those
 * listed, or else `takes` something that only one fault may have at a time. `strike` heals what it broke, and returns
 * words for what it did only if it saw the fault take effect. Unless a kind `needsOwnServers`, a run uses the stack's
 * MySQL and Kafka.
 */
export const KINDS = [
  ...processFaults,
  ...commitFaults,
  ...connectionFaults,
  ...diskFaults,
  ...kafkaFaults,
  ...restartFaults,
];
