import type { Logger } from '@millrace/core';
import type { KafkaCluster } from './cluster.js';
import { KafkaGroups } from './group/groups.js';
import { KafkaSink, type KafkaSinkOptions } from './sink.js';
import { KafkaStatusBoard } from './status-board.js';

export interface KafkaPorts {
  readonly topics: KafkaCluster;
  readonly groups: KafkaGroups;
  readonly board: KafkaStatusBoard;
  readonly openTopicSink: <Position extends object>(options: KafkaSinkOptions<Position>) => KafkaSink<Position>;
}

/** All that the engine asks of a cluster. None of them connects before it is used. */
export function kafkaPorts(cluster: KafkaCluster, logger: Logger): KafkaPorts {
  return {
    topics: cluster,
    groups: new KafkaGroups(cluster),
    board: new KafkaStatusBoard(cluster, logger),
    openTopicSink: (options) => new KafkaSink(cluster, options),
  };
}
