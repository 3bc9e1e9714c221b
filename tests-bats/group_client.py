"""Consumer groups by way of python3-kafka.

Usage: group_client.py HOST:PORT COMMAND ARGUMENT..., where COMMAND is one of the functions in COMMANDS.
"""

import signal
import sys

from kafka import KafkaAdminClient, KafkaClient, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.protocol.commit import OffsetCommitRequest
from kafka.protocol.group import JoinGroupRequest, SyncGroupRequest

BROKER = sys.argv[1]


def consume(group, topic, count="inf"):
    """Prints and commits values until it has `count` of them, or gets SIGTERM."""
    stop = []
    signal.signal(signal.SIGTERM, lambda *_: stop.append(True))
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=BROKER,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        heartbeat_interval_ms=100,
        fetch_max_wait_ms=50,
    )
    left = float(count)
    while left and not stop:
        for records in consumer.poll(timeout_ms=100, max_records=int(min(left, 500))).values():
            print("\n".join(record.value.decode() for record in records), flush=True)
            left -= len(records)
            consumer.commit()
    consumer.close()


def store(group, topic, offset):
    """Commits any offset for the first partition, and prints the one that the server then has."""
    partition = TopicPartition(topic, 0)
    consumer = KafkaConsumer(bootstrap_servers=BROKER, group_id=group, enable_auto_commit=False)
    consumer.commit({partition: OffsetAndMetadata(int(offset), "")})
    consumer.close()
    admin = KafkaAdminClient(bootstrap_servers=BROKER)
    print(admin.list_consumer_group_offsets(group, partitions=[partition])[partition].offset)


def describe():
    """Prints each group's name, state, number of members and committed offsets."""
    admin = KafkaAdminClient(bootstrap_servers=BROKER)
    for name, _ in sorted(admin.list_consumer_groups()):
        (group,) = admin.describe_consumer_groups([name])
        offsets = sorted(admin.list_consumer_group_offsets(name).items())
        print(name, group.state, len(group.members), *(commit.offset for _, commit in offsets))


def crowd(count, topic):
    """Leaves a member in each of `count` groups, which has committed offset 1 of the first partition."""
    client = KafkaClient(bootstrap_servers=BROKER)
    client.poll(future=client.cluster.request_update())
    (node,) = (broker.nodeId for broker in client.cluster.brokers())
    while not client.ready(node):
        client.poll(timeout_ms=100)

    def ask(request):
        future = client.send(node, request)
        client.poll(future=future)
        return future.value

    for group in (f"g{number}" for number in range(int(count))):
        joined = ask(JoinGroupRequest[0](group, 600_000, "", "consumer", [("range", b"")]))
        assert joined.error_code == 0, joined
        member = (group, joined.generation_id, joined.member_id)
        ask(SyncGroupRequest[0](*member, []))
        committed = ask(OffsetCommitRequest[2](*member, -1, [(topic, [(0, 1, "")])]))
        assert committed.topics == [(topic, [(0, 0)])], committed


COMMANDS = {command.__name__: command for command in (consume, store, describe, crowd)}

if __name__ == "__main__":
    COMMANDS[sys.argv[2]](*sys.argv[3:])
