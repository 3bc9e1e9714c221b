"""Usage: limits.py NAME URL N. Asks a fresh klog-serve for N of something, and prints its answer."""

import struct
import sys
import time

from client import Client, make_batch
from kafka.protocol import admin, metadata
from zeromq_peers import Dealer, connect

API_VERSIONS = 18
REQUEST_HEADER_BYTES = 10


def error_or_closed(client, body=b""):
    try:
        client.send_bytes(API_VERSIONS, 0, body)
    except ConnectionError:
        return "closed"
    reply = client.receive_bytes()
    return "closed" if reply is None else struct.unpack_from(">h", reply)[0]


def request_bytes(url, count):
    return error_or_closed(Client(url), bytes(count - REQUEST_HEADER_BYTES))


def inflated_bytes(url, count):
    record_overhead = 14
    client = Client(url)
    client.create("t")
    return client.produce("t", make_batch([bytes(count - record_overhead)], codec=4))[0]


def batches_fetched(url, count):
    """Of eight that have so many bytes together."""
    batch_overhead = 73
    client = Client(url)
    client.create(topic := f"t{count}")
    for size in [count // 8] * 7 + [count - count // 8 * 7]:
        client.produce(topic, make_batch([bytes(size - batch_overhead)]))
    return len(client.fetch(topic, 0, max_bytes=1 << 24)[2])


def array_elements(url, count):
    client = Client(url)
    request = metadata.MetadataRequest[4]
    client.send_bytes(request.API_KEY, 4, struct.pack(">i", count) + b"\0\1t" * count + b"\0")
    return "closed" if client.receive_bytes() is None else 0


def described_resources(url, count):
    client = Client(url)
    request = admin.DescribeConfigsRequest[1]([(2, f"t{number}", None) for number in range(count)], False)
    client.send_bytes(request.API_KEY, 1, request.encode())
    return "closed" if client.receive_bytes() is None else 0


def connections(url, count):
    """Whether the last is served."""
    if not url.startswith("kafka://"):
        peers = [Dealer(url) for _ in range(count)]
        assert all(peer.is_served() for peer in peers[:-1])
        return 0 if peers[-1].is_served() else "closed"
    answers, clients = [], []
    for _ in range(count):
        clients.append(Client(url))
        answers.append(error_or_closed(clients[-1]))
    assert not any(answers[:-1])
    return answers[-1]


def partitions(url, count):
    client = Client(url)
    request = admin.CreateTopicsRequest[3]([("t", count, 1, [], [])], 10000, True)
    return client.call(request).topic_errors[0][1]


def seconds_waited(url, count):
    client = Client(url)
    client.create("t")
    client.socket.settimeout(None)
    began = time.monotonic()
    client.fetch("t", 0, wait_ms=count * 1000)
    return int(time.monotonic() - began) // 60 * 60


def logged_closings(url, count):
    """Each is closed in other words."""
    for number in range(count):
        connection = connect(url)
        connection.sendall(struct.pack(">i", -number))
        connection.recv(1)
    return 0


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
