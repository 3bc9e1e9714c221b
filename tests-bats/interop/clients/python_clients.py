"""Usage: python_clients.py confluent_kafka|kafka_python BROKER COMMAND

Does one step with the topic `t`, the group `g`, and the library's defaults:
  create    makes the topic with 4 partitions and retention.ms=123456789, and prints that setting as described
  produce   sends each line of the input, as its own key
  consume   prints values as a member of the group, until it is ended
  gaps N    prints the offsets of partition 0 from N to 6, with fetches of one byte
  delete    prints the groups, and deletes the topic
"""

import sys

SETTINGS = {"retention.ms": "123456789"}
LAST_OFFSET = 6


def print_offsets(offsets):
    for offset in offsets:
        print(offset)
        if offset == LAST_OFFSET:
            return


def confluent_kafka(broker, command, start=None):
    from confluent_kafka import Consumer, Producer, TopicPartition, admin

    settings = {"bootstrap.servers": broker}
    client = admin.AdminClient(settings)
    if command == "create":
        client.create_topics([admin.NewTopic("t", 4, config=SETTINGS)])["t"].result()
        [described] = client.describe_configs([admin.ConfigResource("topic", "t")]).values()
        print(described.result()["retention.ms"].value)
    elif command == "produce":
        producer = Producer(settings | {"enable.idempotence": True})
        for line in sys.stdin.read().split():
            producer.produce("t", line, line)
        assert producer.flush(60) == 0
    elif command == "consume":
        consumer = Consumer(
            settings | {"group.id": "g", "auto.offset.reset": "earliest", "heartbeat.interval.ms": 100}
        )
        consumer.subscribe(["t"])
        while True:
            if (message := consumer.poll(0.1)) and not message.error():
                print(message.value().decode(), flush=True)
    elif command == "gaps":
        consumer = Consumer(settings | {"group.id": "g", "max.partition.fetch.bytes": 1})
        consumer.assign([TopicPartition("t", 0, int(start))])
        print_offsets(message.offset() for message in iter(consumer.poll, None))
    else:
        print(*[group.group_id for group in client.list_consumer_groups().result().valid])
        client.delete_topics(["t"])["t"].result()


def kafka_python(broker, command, start=None):
    from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, admin

    if command == "create":
        client = KafkaAdminClient(bootstrap_servers=broker)
        client.create_topics([admin.NewTopic("t", 4, 1, topic_configs=SETTINGS)])
        described = client.describe_configs([admin.ConfigResource(admin.ConfigResourceType.TOPIC, "t")])
        print(described["topic"]["t"]["retention.ms"]["value"])
    elif command == "produce":
        producer = KafkaProducer(bootstrap_servers=broker)
        for sent in [producer.send("t", line, line) for line in sys.stdin.buffer.read().split()]:
            sent.get(60)
    elif command == "consume":
        settings = {"group_id": "g", "auto_offset_reset": "earliest", "heartbeat_interval_ms": 100}
        for message in KafkaConsumer("t", bootstrap_servers=broker, **settings):
            print(message.value.decode(), flush=True)
    elif command == "gaps":
        consumer = KafkaConsumer(bootstrap_servers=broker, max_partition_fetch_bytes=1)
        consumer.assign([TopicPartition("t", 0)])
        consumer.seek(TopicPartition("t", 0), int(start))
        print_offsets(message.offset for message in consumer)
    else:
        client = KafkaAdminClient(bootstrap_servers=broker)
        print(*[group["group_id"] for group in client.list_groups()])
        client.delete_topics(["t"])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
