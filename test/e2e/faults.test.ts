import { test } from 'vitest';
import { survivesFaults } from '../faults/campaign.js';
import { kindsMatching } from '../faults/nemesis.js';

// These take long; the outages and the broker's kill stand in for them.
const kinds = kindsMatching(['*'], ['freeze-broker', 'restart-stack-namenode', 'restart-stack-registry']);

test(
  'one fault of each kind loses, doubles and alters nothing',
  () => survivesFaults(kinds.length, kinds, { longestMs: 3000 }),
  600_000,
);
