"""Usage: printed_layouts.py PAGE URL BATCH_FILE

Speaks to a server that has the topic t, knowing nothing but the layouts that klog-protocol(7) prints.
"""

import io
import re
import struct
import sys
import uuid
from pathlib import Path

import zmq

INTEGERS = {"i8": ">b", "i16": ">h", "i32": ">i", "i64": ">q"}
LENGTHS = {"str": "i16", "bytes": "i32"}
FIXED = {"null": None, '"consumer"': "consumer"}
page, url, batch_file = sys.argv[1:]
text = Path(page).read_text()


def parse(layout):
    """Each field is a name, a type and perhaps its only value. An array is a list of fields."""
    stack = [[]]
    for bracket, *field in re.findall(r"([][])|(\w+) (\w+)(?: \((.*?)\))?", layout):
        if bracket == "[":
            stack.append([])
        else:
            done = stack.pop() if bracket else tuple(field)
            stack[-1].append(done)
    return stack[0]


def encode_one(kind, value):
    if kind in INTEGERS:
        return struct.pack(INTEGERS[kind], value)
    if kind == "uuid":
        return value.bytes
    data = value.encode() if isinstance(value, str) else value
    return encode_one(LENGTHS[kind], -1 if data is None else len(data)) + (data or b"")


def encode(fields, values):
    """Every array gets one element."""
    out = b""
    for field in fields:
        if isinstance(field, list):
            out += encode_one("i32", 1) + encode(field, values)
            continue
        name, kind, fixed = field
        out += encode_one(kind, FIXED[fixed] if fixed in FIXED else int(fixed) if fixed else values[name])
    return out


def decode_one(kind, reply):
    if kind in INTEGERS:
        return struct.unpack(INTEGERS[kind], reply.read(struct.calcsize(INTEGERS[kind])))[0]
    return reply.read(max(decode_one(LENGTHS[kind], reply), 0))


def decode(fields, reply, found):
    """Gathers all values of each name."""
    for field in fields:
        if isinstance(field, list):
            for _ in range(decode_one("i32", reply)):
                decode(field, reply, found)
        else:
            found.setdefault(field[0], []).append(decode_one(field[1], reply))
    return found


socket = zmq.Context().socket(zmq.DEALER)
socket.linger, socket.rcvtimeo = 0, 60_000
socket.connect(url)
pattern = r"## (\w+): key (\d+), version (\d+)\n\n```\n>(.*?)\n<(.*?)\n(?:\n|```)"
layouts = {name: rest for name, *rest in re.findall(pattern, text, re.DOTALL)}
unused = set(layouts)
assert len(unused) == text.count(": key ")


def call(name, /, **values):
    key, version, request, response = layouts[name]
    unused.discard(name)
    values |= {"topic": "t", "partition": 0, "group": "g", "timeout_ms": 30_000}
    socket.send(struct.pack(">hhih", int(key), int(version), 77, -1) + encode(parse(request), values))
    reply = io.BytesIO(socket.recv())
    assert decode_one("i32", reply) == 77, name
    found = decode(parse(response), reply, {})
    assert not reply.read() and set(found["error"]) == {0}, (name, found)
    return found


versions = call("ApiVersions")
served = set(zip(versions["key"], versions["lowest_version"], versions["highest_version"], strict=True))
listed = {tuple(map(int, row)) for row in re.findall(r"(\d+) [A-Z]\w+ +(\d+)-(\d+)", text)}
assert served ^ listed == {(0, 0, 13), (0, 3, 13)}, served ^ listed

port = [int(url.rpartition(":")[2])]
batch = Path(batch_file).read_bytes()
assert call("Metadata", create=0)["port"] == port
assert call("InitProducerId", transactional_id=None)["producer_id"][0] >= 0
assert call("Fetch", max_wait_ms=0, min_bytes=1, max_bytes=1, only_committed=1, offset=0)["batches"] == [
    batch
]
assert call("Produce", transactional_id=None, acks=-1, batch=batch)["base_offset"] == [1]
assert call("ListOffsets", time=-1)["offset"] == [2]
limits = {"max_wait_ms": 0, "max_bytes": 1}
no_session = {"session": 0, "session_epoch": -1, "forgotten_topic": "other", "interrupts": 0}
empty_copy = {"replica": -1, "topic_id": uuid.UUID(int=0), "end": 0, "synced": 0, "log_start": 0}
unknown = dict.fromkeys(("leader_epoch", "last_epoch", "last_crc", "high_watermark"), -1)
assert call("ReplicaFetch", **limits, **no_session, **empty_copy, **unknown)["batches"] == [batch]
assert call("FindCoordinator", name="g", kind=0)["port"] == port

subscription, assignment = (
    encode(
        parse(re.search(rf"\n{name} +(.*?)\n```", text, re.DOTALL)[1]),
        {"topic": "t", "partition": 0, "user_data": None},
    )
    for name in ("subscription", "assignment")
)
timeouts = {"session_timeout_ms": 60_000, "rebalance_timeout_ms": 60_000}
joined = call("JoinGroup", **timeouts, member="", assignor="range", subscription=subscription)
member = {"member": joined["leader"][0], "generation": joined["generation"][0]}
assert call("SyncGroup", **member, assignment=assignment)["assignment"] == [assignment]
call("Heartbeat", **member)
call("OffsetCommit", **member, offset=1, metadata="noted")
assert call("OffsetFetch")["metadata"] == [b"noted"]
call("LeaveGroup", **member)

assert call("FindCoordinator", name="x", kind=1)["port"] == port
given = call("InitProducerId", transactional_id="x")
owner = {"transactional_id": "x"} | {name: given[name][0] for name in ("producer_id", "producer_epoch")}
call("AddPartitionsToTxn", **owner)
call("AddOffsetsToTxn", **owner)
call("TxnOffsetCommit", **owner, offset=2, metadata="in a transaction")
assert call("OffsetFetch")["offset"] == [1]
call("EndTxn", **owner, commits=1)
call("InitProducerId", transactional_id="x")  # It waits for the markers.
assert call("OffsetFetch")["offset"] == [2]
assert not unused, unused
