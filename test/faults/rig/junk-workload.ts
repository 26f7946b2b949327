import { pause } from '@millrace/core';
import { Partitioners } from 'kafkajs';
import { Ledger } from './ledger.js';

/** Another team's producer, whose records are not Avro and so become each sink's dead letters. */
export class JunkWorkload {
  ledger = new Ledger();

  constructor(kafka, topic) {
    Object.assign(this, { kafka, topic });
  }

  async run(stop) {
    const createPartitioner = Partitioners.DefaultPartitioner;
    // A retry could double a record.
    const producer = this.kafka.producer({ createPartitioner, allowAutoTopicCreation: false, retry: { retries: 0 } });
    while (!stop.aborted) {
      const value = `junk ${this.ledger.operations.length}`;
      const operation = this.ledger.add('unknown', [value, '']);
      try {
        await producer.connect();
        await producer.send({ topic: this.topic, messages: [{ value }], timeout: 5000 });
        operation.outcome = 'succeeded';
      } catch {
        await producer.disconnect();
      }
      await pause(5000, stop);
    }
    await producer.disconnect();
  }
}
