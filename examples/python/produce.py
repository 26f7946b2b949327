"""Writes three payments, then corrects one and deletes another.

usage: produce.py BROKERS REGISTRY_URL TOPIC
"""

import json
import sys
from datetime import datetime
from decimal import Decimal

from confluent_kafka import KafkaException, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

ID = {"name": "id", "type": "long"}
KEY = {"type": "record", "name": "PaymentKey", "fields": [ID]}
VALUE = {
    "type": "record",
    "name": "Payment",
    "fields": [
        ID,
        {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 6}},
        {"name": "paid", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "receipt", "type": ["null", "bytes"], "default": None},
    ],
}

brokers, registry_url, topic = sys.argv[1:]
registry = SchemaRegistryClient({"url": registry_url})
encode_key = AvroSerializer(registry, json.dumps(KEY))
encode_value = AvroSerializer(registry, json.dumps(VALUE))
# Without idempotence, a retry could repeat a record, or put it after a newer one.
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})


def delivered(error, _message):
    if error:
        raise KafkaException(error)


def send(payment_id, payment):
    key = encode_key({"id": payment_id}, SerializationContext(topic, MessageField.KEY))
    value = encode_value(payment and {"id": payment_id, **payment}, SerializationContext(topic, MessageField.VALUE))
    producer.produce(topic, key=key, value=value, on_delivery=delivered)


paid = datetime.fromisoformat("2024-03-10T02:30:00.000001+01:00")
send(1, {"amount": Decimal("10"), "paid": paid})
send(2, {"amount": Decimal("20"), "paid": paid})
send(9007199254740993, {"amount": Decimal("123456789012345678901234.000001"), "paid": paid, "receipt": b"\x00\xff"})
send(1, {"amount": Decimal("-0.5"), "paid": paid})
send(2, None)
producer.flush()
