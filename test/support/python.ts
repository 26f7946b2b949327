import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonPackages } from '@millrace/stack';

export const PYTHON_EXAMPLES = join(import.meta.dirname, '../../examples/python');

const REQUIREMENTS = {
  confluent_kafka: readFileSync(join(PYTHON_EXAMPLES, 'requirements.txt'), 'utf8').trim().split('\n'),
  pyarrow: ['pyarrow==27.0.0', 'fastavro==1.16.0', 'cramjam==2.15.1', 'backports.zstd==1.9.0', 'tzdata==2025.2'],
  pyorc: ['pyorc==0.12.0', 'tzdata==2025.2'],
};

/** The path of a Python that can import `library`. It is installed on first use, and kept. */
export async function pythonWith(library: keyof typeof REQUIREMENTS) {
  return join(await pythonPackages(library, REQUIREMENTS[library])(), 'bin/python');
}
