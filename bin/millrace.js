#!/usr/bin/env node
import { existsSync } from 'node:fs';

// A clone runs its workspaces in place. The package has their copies, which deploy/package/gather.js makes.
const isClone = existsSync(new URL('../apps', import.meta.url));
await import(isClone ? '../apps/cli/bin/millrace.js' : '../dist/node_modules/@millrace/cli/bin/millrace.js');
