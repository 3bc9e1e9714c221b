"""Usage: server_answers.py NAME URL. Checks answers in which klog-serve could differ from Kafka."""

import subprocess
import sys
import time

import layout
from client import Client, expect, make_batch, wait_until
from kafka.record.default_records import DefaultRecordBatchBuilder

INVALID_TIMESTAMP, INVALID_RECORD = 32, 87
NOW = int(time.time() * 1000)


def batch_of(records):
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, batch_size=1 << 20)
    for delta, (key, time_ms) in enumerate(records):
        builder.append(delta, time_ms, key, b"v", [])
    return bytes(builder.build())


def refusal_of(client, records):
    """The error, and the indexes of the records that are blamed for it."""
    request = (None, -1, 10000, [("t", [(0, batch_of(records))])])
    client.send_bytes(0, 8, layout.encode("shi[s[iB]]", request))
    _, error, *_, blamed, _ = layout.decode("[s[ihqqq[is]s]]i", client.receive_bytes())[0][0][1][0]
    assert all(message for _, message in blamed)
    return error, [index for index, _ in blamed]


def record_errors(url):
    client = Client(url)
    settings = {"cleanup.policy": "compact", "message.timestamp.after.max.ms": "3600000"}
    expect(client.create("t", settings=settings), 0)
    wait_until(lambda: client.offset_at("t", -1)[0] == 0)
    good, keyless, ahead = (b"k", NOW), (None, NOW), (b"k", NOW + 10**10)
    expect(refusal_of(client, [good, keyless, good, keyless]), (INVALID_RECORD, [1, 3]))
    expect(refusal_of(client, [ahead, good, keyless]), (INVALID_TIMESTAMP, [0, 2]))
    expect(refusal_of(client, [good]), (0, []))


def newest_record(client):
    request = (-1, 0, [("t", [(0, -1, -3)])])
    _, error, time_ms, offset, _ = client.call_flexible(2, 7, "ib[s[iiq]]", request, "i[s[ihqqi]]")[1][0][1][
        0
    ]
    return error, time_ms - NOW, offset


def greatest_timestamp(url):
    client = Client(url)
    client.create("t")
    client.produce("t", batch_of([(b"k", NOW + age) for age in (-1, -20, -10, -30)]))
    client.produce("t", make_batch([b"v"], time_ms=NOW - 15))
    for before, expected in [(0, (-1, 0)), (1, (-10, 2)), (3, (-15, 4)), (5, (-1 - NOW, -1))]:
        subprocess.run(["klog-topic", "trim", f"{url}/t", "--before", str(before)], check=True)
        expect(newest_record(client), (0, *expected))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
