import { readFileSync } from 'node:fs';
import { packagePath } from '@millrace/stack';

/** The Dockerfile's stages, each as a list of `[instruction, arguments]`. */
export const STAGES = readFileSync(packagePath('Dockerfile'), 'utf8')
  .replaceAll('\\\n', '')
  .split(/^(?=FROM )/m)
  .map((stage) => [...stage.matchAll(/^([A-Z]+) (.*)$/gm)].map(([, instruction, rest]) => [instruction, rest]));

const last = (wanted) => STAGES.at(-1).findLast(([instruction]) => instruction === wanted)[1];

export const IMAGE = {
  entrypoint: JSON.parse(last('ENTRYPOINT')),
  env: Object.fromEntries(
    last('ENV')
      .split(' ')
      .map((pair) => pair.split('=')),
  ),
};
