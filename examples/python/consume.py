"""Prints the change events of topics as JSON lines, up to their end.

usage: consume.py BROKERS REGISTRY_URL TOPIC...
"""

import json
import sys
import uuid
from decimal import Decimal

from confluent_kafka import Consumer, KafkaError, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def as_text(value):
    """Decimals, bytes, dates and times, which JSON lacks, with every digit."""
    if isinstance(value, Decimal):
        return format(value, "f")
    return value.hex() if isinstance(value, bytes) else value.isoformat()


brokers, registry_url, *topics = sys.argv[1:]
decode = AvroDeserializer(SchemaRegistryClient({"url": registry_url}))
consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        # Otherwise the records of aborted transactions show, and so rows repeat.
        "isolation.level": "read_committed",
        # A service would keep one group, commit its offsets, and read on for ever.
        "group.id": f"example-{uuid.uuid4()}",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
    }
)
consumer.subscribe(topics)

ended = set()
while not ended or len(ended) < len(consumer.assignment()):
    message = consumer.poll(1)
    if message is None:
        continue
    topic, error = message.topic(), message.error()
    if error and error.code() == KafkaError._PARTITION_EOF:
        ended.add((topic, message.partition()))
        continue
    if error:
        raise KafkaException(error)

    key = decode(message.key(), SerializationContext(topic, MessageField.KEY))
    event = decode(message.value(), SerializationContext(topic, MessageField.VALUE))
    # Tombstones and barriers have no value.
    if event is not None:
        line = {"topic": topic, "key": key, "op": event["op"], "before": event["before"], "after": event["after"]}
        print(json.dumps(line, default=as_text))

consumer.close()
