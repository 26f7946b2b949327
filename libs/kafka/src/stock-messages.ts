/** The requests that kafkajs encodes and decodes for us, with the parts of their replies that we use. */
import { type Message, stockMessage } from './driver.js';
import type { Outcome } from './faults.js';

interface PartitionOutcome extends Outcome {
  readonly partition: number;
}

interface Member {
  readonly memberId: string;
  readonly memberMetadata: Buffer;
}

export interface StockReplies {
  ListOffsets: { responses: { topic: string; partitions: (PartitionOutcome & { offset: string })[] }[] };
  OffsetCommit: { responses: { partitions: PartitionOutcome[] }[] };
  GroupCoordinator: Outcome & { coordinator: { host: string; port: number } };
  CreateTopics: { topicErrors: (Outcome & { topic: string })[] };
  DescribeConfigs: { resources: (Outcome & { configEntries: { configName: string; configValue: string }[] })[] };
  InitProducerId: Outcome & { producerId: string; producerEpoch: number };
  AddPartitionsToTxn: { errors: { topic: string; partitionErrors: PartitionOutcome[] }[] };
  EndTxn: Outcome;
  SaslHandshake: Outcome & { enabledMechanisms: string[] };
  /** These bytes follow their length, in the request too. */
  SaslAuthenticate: Outcome & { authBytes: Buffer; sessionLifetimeMs: string };
  JoinGroup: Outcome & { generationId: number; memberId: string; members: Member[] };
  SyncGroup: Outcome & { memberAssignment: Buffer };
  Heartbeat: Outcome;
  LeaveGroup: Outcome;
  DescribeGroups: {
    groups: (Outcome & { state: string; protocol: string; members: (Member & { memberAssignment: Buffer })[] })[];
  };
}

const VERSIONS: Readonly<Record<keyof StockReplies, number>> = {
  ListOffsets: 3,
  OffsetCommit: 5,
  GroupCoordinator: 2,
  CreateTopics: 3,
  DescribeConfigs: 2,
  InitProducerId: 1,
  AddPartitionsToTxn: 1,
  EndTxn: 1,
  SaslHandshake: 1,
  SaslAuthenticate: 1,
  JoinGroup: 5,
  SyncGroup: 3,
  Heartbeat: 3,
  LeaveGroup: 3,
  DescribeGroups: 2,
};

export function stock<Name extends keyof StockReplies>(
  name: Name,
  fields: object,
): Promise<Message<StockReplies[Name]>> {
  return stockMessage(name, VERSIONS[name], fields);
}
