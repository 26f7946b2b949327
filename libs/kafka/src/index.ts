export { checkKafka } from './check.js';
export { KafkaCluster } from './cluster.js';
export { KafkaGroups } from './group/groups.js';
export { CompactedView, SETTLING_MS } from './compacted-view.js';
export { Registry } from './registry.js';
export { kafkaNeeds } from './security/acls.js';
export { KafkaSink, type KafkaSinkOptions } from './sink.js';
export { KafkaStatusBoard } from './status-board.js';
export { KafkaTableCatalog } from './table-catalog.js';
