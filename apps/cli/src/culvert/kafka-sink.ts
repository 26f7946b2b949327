import { StoredFormat, valueSubject } from '@millrace/contracts';
import type { Sink } from '@millrace/core';
import { PlainEncoder } from '@millrace/formats';
import { KafkaSink } from '@millrace/kafka';
import { z } from 'zod';
import type { Session } from '../session.js';
import { type CulvertData, DATA_FIELDS, PARTITION_FIELDS, type Stretch } from './data.js';
import { type Run, runStreams, type Sent } from './streams.js';

export const culvertFormat = new StoredFormat("A culvert stream's checkpoint", 1, z.object({ rows: z.int() }));

/** The streams take turns, and each stretch is one Kafka transaction. */
export async function sendToKafka(session: Session, run: Run, data: CulvertData, name: string): Promise<void> {
  const [cluster, registry] = [await session.kafka(), await session.registry()];
  await Promise.all([cluster.ping(), registry.ping()]);
  const encoder = new PlainEncoder('Culvert', [...DATA_FIELDS, ...PARTITION_FIELDS]);
  const schemaId = await registry.register(valueSubject(name), encoder.schemaText);
  const { partitions } = await cluster.ensure(name, 'data');
  const kafka = new KafkaSink(cluster, { role: 'source', name: `culvert.${name}`, format: culvertFormat });
  const sink: Sink<Sent, Stretch> = {
    recover: () => kafka.recover(),
    async write(stretch) {
      let bytes = 0;
      for (const { rows, kept } of data.pieces(stretch)) {
        const records = encoder.encode(rows, kept, schemaId, stretch.stream % partitions);
        bytes += await kafka.write([{ topic: name, records }]);
      }
      return bytes;
    },
    commit: (advances) => kafka.commit(advances),
    abort: () => kafka.abort(),
  };
  await runStreams(run, [...run.committed.keys()], () => sink).finally(() => kafka.close());
}
