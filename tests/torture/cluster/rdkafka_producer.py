"""Usage: rdkafka_producer.py BROKERS TOPIC

What `klog-append -K : -Z --print-offsets` does, through librdkafka. A record that fails gets an empty line.

Only one batch of each partition is under way. Before 2.3, librdkafka miscounts when several fail that may
have been stored, and gives up.
"""

import functools
import os
import sys

from confluent_kafka import Producer

SETTINGS = {
    "enable.idempotence": True,
    "compression.type": "lz4",
    "linger.ms": 60_000,  # Until flush().
    "message.timeout.ms": 0,
    "socket.timeout.ms": 2000,
    "request.timeout.ms": 1500,
    "reconnect.backoff.max.ms": 300,
    "topic.metadata.refresh.interval.ms": 1000,
}
# A batch must fit into the smallest segment.
BYTES_AT_ONCE = 1000


def store(producer, topic, lines):
    places = [""] * len(lines)

    def report(index, error, message):
        if error:
            print(error, file=sys.stderr)
        else:
            places[index] = f"{message.partition()}\t{message.offset()}"

    for index, line in enumerate(lines):
        key, _, value = line.partition(b":")
        producer.produce(topic, value or None, key, on_delivery=functools.partial(report, index))
    producer.flush()
    return places


def main(brokers, topic):
    producer = Producer(SETTINGS | {"bootstrap.servers": brokers})
    rest = b""
    while chunk := os.read(sys.stdin.fileno(), BYTES_AT_ONCE):
        *lines, rest = (rest + chunk).split(b"\n")
        sys.stdout.write("".join(f"{place}\n" for place in store(producer, topic, lines)))
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
