/** Files that are made from the code. `npm run generate` renews them. */
import { join } from 'node:path';
import { configJsonSchema } from '@millrace/config';
import { expect, test } from 'vitest';
import { valuesSchema } from '../deploy/package/values-schema.js';
import { manifestIn, outsideDependencies, ROOT } from '../deploy/package/workspaces.js';

function rootManifest() {
  const { dependencies: _old, optionalDependencies: _oldOptional, devDependencies, ...rest } = manifestIn(ROOT);
  const [dependencies, optional] = ['dependencies', 'optionalDependencies'].map(outsideDependencies);
  return {
    ...rest,
    dependencies,
    ...(Object.keys(optional).length > 0 && { optionalDependencies: optional }),
    devDependencies: Object.fromEntries(Object.entries(devDependencies).filter(([name]) => !dependencies[name])),
  };
}

test.each([
  ['millrace.schema.json', configJsonSchema],
  ['deploy/helm/values.schema.json', valuesSchema],
  ['package.json', rootManifest],
])('%s is as `npm run generate` makes it', async (file, make) => {
  await expect(`${JSON.stringify(make(), null, 2)}\n`).toMatchFileSnapshot(join(ROOT, file));
});
