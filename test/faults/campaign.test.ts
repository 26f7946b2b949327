import { test } from 'vitest';
import { survivesFaults } from './campaign.js';
import { kindsMatching } from './nemesis.js';

const { MILLRACE_FAULTS = '500', MILLRACE_FAULT_KINDS = '*', MILLRACE_FAULT_SKIP = '' } = process.env;
const listIn = (text) => text.split(',').filter(Boolean);

test(`${MILLRACE_FAULTS} faults lose, double and alter nothing`, () =>
  survivesFaults(Number(MILLRACE_FAULTS), kindsMatching(listIn(MILLRACE_FAULT_KINDS), listIn(MILLRACE_FAULT_SKIP))));
