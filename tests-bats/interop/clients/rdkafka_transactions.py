"""Usage: rdkafka_transactions.py BROKERS scenarios|copy

scenarios  On the two empty partitions of the topic `t`: commits, aborts, is fenced and times out, with a
           group's offsets, and checks what a read_committed consumer gets.
copy       Copies `t` to the topic `rdkafka` exactly once, until it is ended. It aborts every fifth
           transaction, and goes on from the offsets that the group then has.
"""

import itertools
import os
import sys
import threading

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

SETTINGS = {"bootstrap.servers": sys.argv[1], "reconnect.backoff.max.ms": 200, "retry.backoff.max.ms": 200}


def new_producer(name, timeout_ms=600_000):
    producer = Producer(SETTINGS | {"transactional.id": name, "transaction.timeout.ms": timeout_ms})
    producer.list_topics()  # Otherwise it looks for its coordinator only half a second later.
    producer.init_transactions(120)
    return producer


def new_consumer():
    reading = {"enable.auto.commit": False, "auto.offset.reset": "earliest", "fetch.wait.max.ms": 50}
    consumer = Consumer(SETTINGS | reading | {"group.id": "rdkafka", "isolation.level": "read_committed"})
    consumer.assign([TopicPartition("t", n) for n in consumer.list_topics("t").topics["t"].partitions])
    return consumer


def begin(producer, value, partitions=(0, 1)):
    producer.begin_transaction()
    for partition in partitions:
        producer.produce("t", value, partition=partition)
    assert producer.flush(120) == 0


def error_of(call):
    try:
        call()
    except KafkaException as failure:
        return failure.args[0]
    raise AssertionError("the call has succeeded")


def scenarios():
    first, consumer, producer = TopicPartition("t", 0), new_consumer(), new_producer("one")

    def expect_next(value):
        found = [consumer.poll(120).value() for _ in range(2)]
        assert found == [value, value], found

    def send_offset(sender, offset):
        offsets = [TopicPartition("t", 0, offset)]
        sender.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())

    def committed(timeout=120):
        return consumer.committed([first], timeout)[0].offset

    begin(producer, "committed")
    send_offset(producer, 0)
    assert consumer.get_watermark_offsets(first) == (0, 0)
    error_of(lambda: committed(0.3))
    producer.commit_transaction()
    expect_next(b"committed")

    begin(producer, "aborted")
    send_offset(producer, 99)
    producer.abort_transaction()
    assert committed() == 0

    begin(producer, "fenced")
    successor = new_producer("one")
    assert error_of(producer.commit_transaction).code() == KafkaError._FENCED
    begin(successor, "succeeded")
    send_offset(successor, 7)
    successor.commit_transaction()
    expect_next(b"succeeded")
    assert committed() == 7

    slow = new_producer("slow", 3000)
    slow.list_topics("t")  # Its record must leave before the timeout, which bounds the delivery too.
    begin(slow, "expired", [0])
    begin(successor, "last")
    successor.commit_transaction()
    expect_next(b"last")
    error_of(slow.commit_transaction)
    consumer.close()


def rewind(consumer):
    consumer.assign([TopicPartition("t", held.partition) for held in consumer.assignment()])


def next_messages(consumer):
    while True:
        messages = consumer.consume(500, 0.05)
        if errors := [message.error() for message in messages if message.error()]:
            # librdkafka does not ask for an assignment's offsets again if their coordinator has moved.
            print("the consumer starts again:", errors[0], file=sys.stderr)
            rewind(consumer)
        elif messages:
            return messages


def send_offsets_or_restart(producer, offsets, consumer):
    """librdkafka can wait for good if the group's coordinator has left the metadata, whatever the timeout:
    https://github.com/confluentinc/librdkafka/issues/5511"""
    restart = threading.Timer(10, os.execv, [sys.executable, [sys.executable, "-B", *sys.argv]])
    restart.daemon = True
    restart.start()
    producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
    restart.cancel()


def copy():
    """Any failure of the producer ends the program: it must get through a failover by its retries."""
    producer, consumer = new_producer("rdkafka"), new_consumer()
    for round_number in itertools.count(1):
        messages = next_messages(consumer)
        producer.begin_transaction()
        for message in messages:
            producer.produce("rdkafka", message.value(), message.value())
        ends = {message.partition(): message.offset() + 1 for message in messages}
        offsets = [TopicPartition("t", *end) for end in ends.items()]
        send_offsets_or_restart(producer, offsets, consumer)
        if round_number % 5 != 0:
            producer.commit_transaction()
            continue
        producer.flush()
        producer.abort_transaction()
        rewind(consumer)


if __name__ == "__main__":
    {"scenarios": scenarios, "copy": copy}[sys.argv[2]]()
