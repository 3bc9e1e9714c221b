"""What a leader answers about the transactions of the partition t-0. Usage: COMMAND URL [ARGUMENT...]"""

import sys

from client import Client, expect, make_batch, patched
from kafka.protocol import offset, produce

WRITE_TXN_MARKERS, DESCRIBE_PRODUCERS = 27, 61
ATTRIBUTES_AT, TRANSACTIONAL = 21, 0x10


def describe(client, topic="t"):
    """The error, and each producer's id, epoch, sequence, time, coordinator epoch and first open offset."""
    answer = client.call_flexible(DESCRIBE_PRODUCERS, 0, "[s[i]]", [[[topic, [0]]]], "i[s[ihs[qiiqiq]]]")
    _, error, _, producers = answer[1][0][1][0]
    return error, producers


def write_marker(client, producer, epoch, commits, topic="t"):
    marker = [producer, epoch, commits, [[topic, [0]]], 1000]
    answer = client.call_flexible(WRITE_TXN_MARKERS, 1, "[qhb[s[i]]i]", [[marker]], "[q[s[ih]]]")
    return answer[0][0][1][0][1][0][1]


def open_producer(client):
    error, producers = describe(client)
    expect(error, 0)
    (found,) = (producer for producer in producers if producer[-1] >= 0)
    return found


def open_since(client):
    return open_producer(client)[-1]


def stable_offset(client):
    reply = client.call(offset.OffsetRequest[2](-1, 1, [("t", [(0, -1)])]))
    return reply.topics[0][1][0][-1]


def abort(client):
    """As kafka-transactions does."""
    producer, epoch, *_ = open_producer(client)
    return write_marker(client, producer, epoch, commits=False)


def refusals(client):
    """The producer with the transactional id `job` has a transaction open, in which u-0 takes no part."""
    producer, epoch, *_ = open_producer(client)

    def send(name, topic, fields):
        batch = patched(make_batch([b"refused"], producer=fields), ATTRIBUTES_AT, ">h", TRANSACTIONAL)
        reply = client.call(produce.ProduceRequest[7](name, -1, 30_000, [(topic, [(0, batch)])]))
        return reply.topics[0][1][0][1]

    expect(send(None, "t", (producer, epoch, 1)), 53)
    expect(send("job", "t", (-1, -1, -1)), 87)
    expect(send("job", "t", (producer, epoch, 5)), 45)
    expect(send("job", "t", (producer, epoch + 1, 0)), 47)
    expect(send("job", "u", (producer, epoch, 0)), 48)
    expect(send("job", "u", (producer + 1, epoch, 0)), 49)
    expect(client.produce("t", make_batch([b"outside"], producer=(producer, epoch, 1)))[0], 48)
    expect(client.produce("__transaction_state", make_batch([b"forged"]))[0], 17)
    expect(write_marker(client, -1, 0, commits=True), 42)
    expect(write_marker(client, producer, epoch, commits=True, topic="missing"), 3)
    expect(describe(client, "missing"), (3, []))
    expect(describe(client, "u"), (0, []))
    return "refused"


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Client(sys.argv[2])))
