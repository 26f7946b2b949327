import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { pause } from '@millrace/core';
import { MillraceProcess } from '../../support/millrace-process.js';
import { Network } from './network.js';
import { until } from './until.js';

const PRELOAD = pathToFileURL(join(import.meta.dirname, 'preload.mjs'));
const RESTART_MS = 2000;

/** One process of a service, which is started again whenever it ends, as Kubernetes would. */
export class Instance {
  /** The exits that no fault asked for. */
  exits = [];
  closed = false;

  static async start(rig, service, name = service) {
    const { s, servers, history } = rig;
    const file = (suffix) => join(s.directory, `${name}.${suffix}`);
    const network = await Network.start(servers);
    const config = network.reroute(JSON.parse(readFileSync(s.configFile, 'utf8')));
    writeFileSync(file('yaml'), JSON.stringify({ ...config, cacheDirectory: file('cache') }));
    const instance = Object.assign(new Instance(), { service, name, network, history, file, cli: s.cli });
    instance.launch();
    return instance;
  }

  get isStarted() {
    return this.process.running && this.process.stderr.includes('"Started."');
  }

  launch() {
    const env = { NODE_OPTIONS: `--expose-gc --import ${PRELOAD.href}`, CLOCK_OFFSET_FILE: this.file('clock') };
    const started = new MillraceProcess(['run', this.service, '-c', this.file('yaml')], env, this.cli);
    this.process = started;
    started.child.stderr.on('data', (text) => this.history.append(`${this.name}.log`, text));
    void started.ended.then(async () => {
      if (started.asked) return;
      this.noteExit(started);
      await pause(RESTART_MS);
      if (!this.closed && this.process === started) this.launch();
    });
  }

  noteExit({ child, stderr, hasRival = false }) {
    const message = stderr
      .split('\n')
      .filter((line) => line && !line.startsWith('{'))
      .join(' ');
    const status = child.exitCode ?? child.signalCode;
    const exit = { name: this.name, status, hadStarted: stderr.includes('"Started."'), hasRival, message };
    this.exits.push(exit);
    this.history.note(`${this.name} exited with ${status}: ${message || 'NO MESSAGE'}`);
  }

  /** Resolves once it has ended. A process that does not leave cleanly on SIGTERM counts as an exit. */
  async end(signal) {
    const { process: victim } = this;
    if (!victim.running) return;
    victim.asked = true;
    const { code } = await victim.stop(signal);
    if (signal === 'SIGTERM' && code !== 0) this.noteExit(victim);
  }

  /** False if the kernel does not then show it as stopped. */
  freeze() {
    const { process: victim } = this;
    victim.signal('SIGSTOP');
    return until(() => victim.running && /\) T /.test(readFileSync(`/proc/${victim.child.pid}/stat`, 'utf8')), 5000);
  }

  /** Sets its clock. Gives its time, memory and handles, or nothing if it does not answer. */
  async probe(clockOffsetMs = 0) {
    const { process: asked } = this;
    if (!this.isStarted) return undefined;
    const seen = asked.stdout.length;
    writeFileSync(this.file('clock'), String(clockOffsetMs));
    asked.signal('SIGUSR2');
    return (await until(() => asked.stdout.length > seen, 20_000)) ? JSON.parse(asked.stdout.slice(seen)) : undefined;
  }

  async close() {
    this.closed = true;
    await this.end('SIGKILL');
    await this.process.ended;
    await this.network.close();
  }
}
