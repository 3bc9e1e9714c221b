"""Requests to one broker of a cluster, about the first partition of t. Usage: leaders.py SCENARIO URL..."""

import sys

from client import Client, expect, make_batch, wait_until
from kafka.protocol import produce


def five_batches(url):
    """The same five each time, which must always get the first offsets."""
    client = Client(url)
    batches = [make_batch([b"%d" % n] * 2, time_ms=2**40, producer=(77, 0, 2 * n)) for n in range(5)]
    wait_until(lambda: client.produce("t", batches[0])[0] == 0)
    for number, batch in enumerate(batches):
        expect(client.produce("t", batch), (0, 2 * number))


def old_epoch_is_fenced(url):
    client = Client(url)
    expect(client.fetch("t", 0, epoch=0)[0], 74)
    expect(client.fetch("t", 0, epoch=1000)[0], 75)


def leaderless_epoch(url):
    """Prints the leader and the epoch in Metadata v7, which end 8 bytes after the partition's number."""
    client = Client(url)
    client.send_bytes(3, 7, b"\0\0\0\1\0\1t\0")
    partition = client.receive_bytes().partition(b"\0\1t\0\0\0\0\1")[2]
    print(*(int.from_bytes(partition[at : at + 4], "big", signed=True) for at in (6, 10)))


def acknowledges_nothing(url):
    wanted = [("t", [(0, make_batch([b"from a deposed leader"]))])]
    error, offset = Client(url).call(produce.ProduceRequest[7](None, -1, 500, wanted)).topics[0][1][0][1:3]
    assert error in (6, 7), error
    expect(offset, -1)


def produce_in_sequence(url, *numbers):
    """Prints the error for each of one producer's batches."""
    client = Client(url)
    for number in map(int, numbers):
        print(client.produce("t", make_batch([b"%d" % number], producer=(77, 0, number)))[0])


globals()[sys.argv[1]](*sys.argv[2:])
