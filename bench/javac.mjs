import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Compiles a peer's driver into `folder`. `classPath` is the option and its value, as `java` takes them too. */
export function compileDriver(bin, classPath, folder, source) {
  execFileSync(join(bin, 'javac'), [...classPath, '-proc:none', '-d', folder, source]);
}
