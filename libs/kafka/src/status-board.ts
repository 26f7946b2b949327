import {
  type Heartbeat,
  heartbeatFormat,
  heartbeatKey,
  STATUS_TOPIC,
  type StatusBoard,
  statusFormat,
  statusKey,
  type TableStatus,
  type Topics,
} from '@millrace/contracts';
import { type Logger, problemOf, Turns } from '@millrace/core';

const INTERVAL_MS = 1000;

export class KafkaStatusBoard implements StatusBoard {
  /** What was last reported under each key, as JSON. */
  private readonly latest = new Map<string, string>();
  /** Each is encoded only when it is sent, since most are replaced before that. */
  private readonly unsent = new Map<string, () => string>();
  private readonly turns = new Turns();
  private scheduled = false;
  private sentAt = -Infinity;
  private health: 'unknown' | 'working' | 'failing' = 'unknown';

  constructor(
    private readonly topics: Topics,
    private readonly logger: Logger,
  ) {}

  report(report: Omit<TableStatus, 'time'>): void {
    const status = { ...report, time: Date.now() };
    const key = statusKey(status);
    const json = JSON.stringify(report);
    if (this.latest.get(key) === json) return;
    this.latest.set(key, json);
    this.unsent.set(key, () => statusFormat.encode(status));
    this.schedule();
  }

  beat(report: Omit<Heartbeat, 'time'>): void {
    const heartbeat = { ...report, time: Date.now() };
    this.unsent.set(heartbeatKey(heartbeat), () => heartbeatFormat.encode(heartbeat));
    this.schedule();
  }

  /** Sends what is waiting now. It never throws: what fails is tried again later. */
  flush(): Promise<void> {
    return this.turns.take(async () => {
      const statuses = [...this.unsent];
      if (statuses.length === 0) return;
      this.sentAt = performance.now();
      const records = statuses.map(([key, encode]) => ({ key: Buffer.from(key), value: Buffer.from(encode()) }));
      try {
        if (this.health !== 'working') await this.topics.ensure(STATUS_TOPIC, 'compacted');
        await this.topics.send(STATUS_TOPIC, records);
        this.health = 'working';
        for (const [key, status] of statuses) if (this.unsent.get(key) === status) this.unsent.delete(key);
      } catch (error) {
        const { message: cause, remedy } = problemOf(error);
        if (this.health !== 'failing') this.logger.warn({ cause, remedy }, 'The status is not published yet');
        this.health = 'failing';
      }
    });
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    const send = async (): Promise<void> => {
      await this.flush();
      this.scheduled = false;
      if (this.unsent.size > 0) this.schedule();
    };
    setTimeout(() => void send(), Math.max(0, this.sentAt + INTERVAL_MS - performance.now())).unref();
  }
}
