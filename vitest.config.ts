import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const libs = join(import.meta.dirname, 'libs');
const alias = readdirSync(libs).flatMap((lib) => [
  { find: new RegExp(`^@millrace/${lib}/(\\w+)$`), replacement: join(libs, lib, 'src/$1.ts') },
  { find: `@millrace/${lib}`, replacement: join(libs, lib, 'src/index.ts') },
]);

const setupFiles = ['test/support/seed.ts'];

/** Tests on the real servers, one file at a time. */
function onTheStack(name: string, folders: string, timeout: number) {
  const include = [`test/${folders}/**/*.test.ts`];
  const globalSetup = ['test/support/stack.ts'];
  return {
    resolve: { alias },
    test: {
      name,
      include,
      setupFiles,
      globalSetup,
      fileParallelism: false,
      testTimeout: timeout,
      hookTimeout: timeout,
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      {
        resolve: { alias },
        test: {
          name: 'unit',
          include: ['{libs,apps}/*/test/**/*.test.ts', 'test/*.test.ts', 'test/fuzz/*.test.ts'],
          setupFiles,
          testTimeout: 60_000,
        },
      },
      onTheStack('stack', '{integration,e2e}', 300_000),
      onTheStack('campaigns', 'campaigns', 7_200_000),
      onTheStack('faults', 'faults', 7_200_000),
      onTheStack('versions', 'versions', 900_000),
      { resolve: { alias }, test: { name: 'sqlserver', include: ['test/sqlserver/*.test.ts'], testTimeout: 120_000 } },
    ],
  },
});
