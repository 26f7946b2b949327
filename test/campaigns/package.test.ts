/** Millrace as it is shipped: the tarball, a git URL, the Dockerfile's steps and Compose. Each is made from HEAD. */
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { condaPackages, debianPackages, packagePath, SERVER_NAMES } from '@millrace/stack';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { startContainer } from '../support/container.js';
import { STAGES } from '../support/dockerfile.js';
import { bash, followQuickStart } from '../support/manual.js';
import { eventually, Scenario } from '../support/scenario.js';
import { numbers } from '../support/workload.js';

const compose = condaPackages('docker-compose', ['docker-compose=5.5.1']);

/** Outside any npm script, whose variables would steer npm, and whose PATH has the clone's programs. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_'))),
  // npx must not look for a package of this name in a registry.
  npm_config_yes: 'false',
  PATH: process.env.PATH.replace(/[^:]*node_modules\/\.bin:/g, ''),
};
const inFolder = async (cwd, script) => (await bash(script, { cwd, env, maxBuffer: 64 << 20 })).stdout;

async function freshClone() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-clone-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await inFolder(folder, `git clone --quiet '${packagePath()}' .`);
  return folder;
}

async function installAndUse(spec) {
  const s = await Scenario.open();
  const run = (script) => inFolder(s.directory, script);
  await run(`rm millrace.yaml; echo {} > package.json; npm install --no-audit --no-fund '${spec}'`);

  await followQuickStart(s);
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(s.configFile, 'utf8'));
  expect(schema).toBe('./node_modules/millrace/millrace.schema.json');
  expect(JSON.parse(readFileSync(join(s.directory, schema), 'utf8')).title).toBe('millrace.yaml');
  expect((await run('npx millrace demo')).match(/HiveServer2 returns MySQL's/g).length).toBeGreaterThan(2);

  // Worker threads, and Snappy's add-on in them.
  await s.sql(`CREATE TABLE ${s.name}.big (PRIMARY KEY (i)) SELECT i FROM ${numbers(100_000)}`);
  const from = `--connect jdbc:mysql://127.0.0.1/${s.name} --username root --table big`;
  await run(`npx millrace import ${from} -m 2 --as-parquetfile --hive-import --hive-database ${s.name}`);
  expect(await s.query('SELECT sum(i) FROM $.big')).toEqual([['5000050000']]);

  // The shared servers are up already, so a private one shows that the package has their settings.
  const stack = join(s.directory, 'node_modules/millrace/dist/node_modules/@millrace/stack/dist/index.js');
  await run(`node --input-type=module -e "await (await (await import('${stack}')).startMysql()).remove()"`);
}

test('a clone runs after npm ci, and its tarball installs and runs', async () => {
  const clone = await freshClone();
  expect(await inFolder(clone, 'npm ci --no-audit --no-fund > /dev/null; npx millrace --help')).toContain('Usage');
  const [{ filename, size }] = JSON.parse(await inFolder(clone, 'npm pack --json --foreground-scripts=false'));
  console.log(`The tarball has ${Math.round(size / 1024)} KB.`);
  await installAndUse(join(clone, filename));
});

test('a git URL installs and runs', async () => {
  await installAndUse(`git+file://${await freshClone()}`);
});

/** Runs the first stage's commands on what .dockerignore lets in, and returns the last stage's /opt/millrace. */
async function buildWithoutDocker() {
  const clone = await freshClone();
  const [context, application] = ['context', 'application'].map((name) => join(clone, name));
  const admitted = [...readFileSync(join(clone, '.dockerignore'), 'utf8').matchAll(/^!(.*)/gm)].map(([, it]) => it);
  await inFolder(clone, `mkdir context; cp -r --parents ${admitted.join(' ')} context; rm -r context/*/*/test`);
  const [build, image] = STAGES;
  for (const [instruction, command] of build) if (instruction === 'RUN') await inFolder(context, command);
  for (const [instruction, words] of image) {
    if (instruction !== 'COPY') continue;
    const [, ...from] = words.split(' ');
    const to = from.pop().replace('/opt/millrace', application);
    for (const path of from) {
      const target = to.endsWith('/') ? to + basename(path) : to;
      cpSync(path.replace('/src', context), target, { recursive: true, verbatimSymlinks: true });
    }
  }
  const [, packages] = /--no-install-recommends ([^&]+)/.exec(image.flat().join());
  await debianPackages('image', packages.trim().split(' '))();
  console.log(`The image adds ${(await inFolder(application, 'du -sm')).split('\t')[0]} MB to Node's.`);
  return application;
}

test("the Dockerfile's steps give a program that runs the five services of docker-compose.yml", async () => {
  const config = `'${await compose()}/bin/docker-compose' config --format json`;
  const servicesOf = async (profile) =>
    JSON.parse(await inFolder(packagePath(), `COMPOSE_PROFILES=${profile} ${config}`)).services;
  const servers = Object.keys(await servicesOf(''));
  expect(new Set(servers)).toEqual(new Set(['network', ...SERVER_NAMES]));
  const services = Object.entries(await servicesOf('millrace')).filter(([name]) => !servers.includes(name));
  expect(services).toHaveLength(5);

  const application = await buildWithoutDocker();
  const s = await Scenario.open();
  await s.sql('CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)');
  const example = packagePath('examples/compose/millrace.yaml');
  const renamed = readFileSync(example, 'utf8').replaceAll('compose_shop', s.name).replaceAll('compose_', `${s.name}_`);
  writeFileSync(s.configFile, renamed);

  const containers = [];
  onTestFinished(() => Promise.all(containers.map((container) => container.stop('SIGKILL'))));
  onTestFailed(() => containers.forEach(({ output }) => console.error(output.slice(-1500))));
  for (const [hostname, { command, environment, volumes, tmpfs }] of services) {
    const mounts = [...volumes, ...tmpfs.map((target) => ({ target }))].map(({ type, source, target, read_only }) => {
      const from = type === 'bind' ? source.replace(example, s.configFile) : join(s.directory, hostname, target);
      if (type !== 'bind') mkdirSync(from, { recursive: true });
      return { from, to: target, readOnly: read_only };
    });
    containers.push(await startContainer({ args: command, env: environment, mounts, hostname, application }));
  }
  await eventually(async () => expect([await s.expectMirror('t'), await s.count(`${s.name}_app`)]).toEqual([2, 2]));
  expect(await Promise.all(containers.map((container) => container.stop()))).toEqual([0, 0, 0, 0, 0]);
});
