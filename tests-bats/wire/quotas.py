"""Usage: quotas.py SCENARIO URL

Clients without an id that ignore what the server tells them of their quota. The topic t exists.
"""

import struct
import subprocess
import sys
import time

from client import Client, decode, expect, make_batch
from kafka.protocol import fetch, produce


def produce_request(size):
    return produce.ProduceRequest[7](None, 1, 10000, [("t", [(0, make_batch([b"x" * size]))])])


def produces(url):
    """At 100,000 bytes a second."""
    client = Client(url)
    expect(client.call(produce_request(500_000)).throttle_time_ms, 0)
    while True:
        began = time.monotonic()
        reply = client.call(produce_request(200_000))
        expect(reply.topics[0][1][0][1], 0)
        if reply.throttle_time_ms:
            break
    assert reply.throttle_time_ms <= 2100, reply
    expect(client.metadata("t"), (0, 1))
    assert time.monotonic() - began >= reply.throttle_time_ms / 1000


def fetches(url):
    """At 10 bytes a second. The topic has two batches of 10,000 bytes."""

    def fetch_anew():
        wanted = [("t", [(0, -1, 0, -1, 1 << 20)])]
        return Client(url).call(fetch.FetchRequest[10](-1, 0, 1, 1 << 24, 0, 0, -1, wanted, []))

    # A batch passes whatever its size, but another connection does not escape the pause.
    first, second = fetch_anew(), fetch_anew()
    expect(len(decode(first.topics[0][1][0][-1])), 1)
    assert 990_000 <= first.throttle_time_ms <= 1_100_000, first.throttle_time_ms
    expect(second.topics, [])
    assert 0 < second.throttle_time_ms <= first.throttle_time_ms


def crowd(url):
    """At 10 bytes a second, with 64 KiB for requests. The client id `free` has a high quota."""
    clients = [Client(url) for _ in range(4)]
    for client in clients:
        assert client.call(produce_request(20_000)).throttle_time_ms > 1_000_000
        if client.zmq:
            client.send(produce_request(40_000))
        else:
            client.socket.sendall(struct.pack(">i", 40_000) + bytes(20_000))
    append = ["klog-append", f"{url}/t", "-X", "client.id=free"]
    subprocess.run(append, input=b"y" * 40_000, check=True, timeout=120)
    expect(Client(url).offset_at("t", -1)[2], len(clients) + 1)


{one.__name__: one for one in (produces, fetches, crowd)}[sys.argv[1]](sys.argv[2])
