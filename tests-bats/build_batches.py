"""Writes segments with kafka-python's encoders, which share nothing with klog.

usage: build_batches.py DIRECTORY

Each kind of segment gets a partition in DIRECTORY, and a file NAME.expected beside DIRECTORY with one line
for each record: offset, timestamp, key and value.
"""

import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import snappy
from kafka.record import default_records, legacy_records
from kafka.record.memory_records import MemoryRecords
from kafka.record.util import calc_crc32c

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
# Runs of offsets, each of which becomes a batch. Compaction leaves such gaps.
RUNS = [[0, 1, 2], [3], [7, 9, 12]]
APPEND_TIME = 1_700_000_000_000


class Record(NamedTuple):
    offset: int
    timestamp: int
    key: bytes
    value: bytes


def records_at(offsets: list[int]) -> list[Record]:
    # The values span several of Snappy's and LZ4's blocks.
    return [Record(n, 1_600_000_000_000 + n, b"k%d" % n, b"v%d." % n * 12_000) for n in offsets]


def legacy_batch(magic: int, codec: int, records: list[Record]) -> bytearray:
    builder = legacy_records.LegacyRecordBatchBuilder(magic, codec, batch_size=1 << 20)
    origin = records[0].offset if codec and magic == 1 else 0
    for record in records:
        builder.append(record.offset - origin, record.timestamp, record.key, record.value)
    batch = bytearray(builder.build())
    if codec:
        struct.pack_into(">q", batch, 0, records[-1].offset)
    return batch


def batch_v2(codec: int, records: list[Record]) -> bytearray:
    builder = default_records.DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, batch_size=1 << 20)
    for record in records:
        builder.append(record.offset - records[0].offset, record.timestamp, record.key, record.value, [])
    batch = bytearray(builder.build())
    struct.pack_into(">q", batch, 0, records[0].offset)
    return batch


def segment(build: Callable[[list[Record]], bytearray]) -> bytes:
    return b"".join(build(records_at(run)) for run in RUNS)


def sealed(batch: bytearray) -> bytearray:
    struct.pack_into(">i", batch, 8, len(batch) - 12)
    struct.pack_into(">I", batch, 17, calc_crc32c(bytes(batch[21:])))
    return batch


def with_append_time(records: list[Record]) -> bytearray:
    batch = batch_v2(CODECS["lz4"], records)
    batch[22] |= 0x08
    struct.pack_into(">q", batch, 35, APPEND_TIME)
    return sealed(batch)


def v1_with_append_time(records: list[Record]) -> bytearray:
    batch = legacy_batch(1, CODECS["gzip"], records)
    batch[17] |= 0x08
    struct.pack_into(">q", batch, 18, APPEND_TIME)
    struct.pack_into(">I", batch, 12, legacy_records.calc_crc32(bytes(batch[16:])))
    return batch


def emptied_unless_last(records: list[Record]) -> bytearray:
    batch = batch_v2(0, records)
    if records[0].offset == RUNS[-1][0]:
        return batch
    del batch[61:]
    struct.pack_into(">q", batch, 27, -1)
    struct.pack_into(">i", batch, 57, 0)
    return sealed(batch)


def segments() -> Iterator[tuple[str, bytes]]:
    for name, codec in CODECS.items():
        yield f"v2-{name}", segment(partial(batch_v2, codec))
        for magic in (0, 1) if name != "zstd" else ():
            yield f"v{magic}-{name}", segment(partial(legacy_batch, magic, codec))
    with mock.patch.object(default_records, "snappy_encode", snappy.compress):
        yield "v2-unframed-snappy", segment(partial(batch_v2, CODECS["snappy"]))
    yield "v2-append-time", segment(with_append_time)
    yield "v1-append-time", segment(v1_with_append_time)
    yield "v2-emptied", segment(emptied_unless_last)
    old, middle, new = map(records_at, RUNS)
    yield "upgraded", bytes(legacy_batch(0, 1, old) + legacy_batch(1, 3, middle) + batch_v2(4, new))


def expected_lines(log: bytes) -> Iterator[bytes]:
    batches = MemoryRecords(log)
    while batches.has_next():
        for record in batches.next_batch():
            yield b"%d %d %s %s\n" % (record.offset, record.timestamp or -1, record.key, record.value)


def main() -> None:
    directory = Path(sys.argv[1])
    for name, log in segments():
        partition = directory / f"{name}-0"
        partition.mkdir(parents=True)
        (partition / f"{0:020}.log").write_bytes(log)
        (directory.parent / f"{name}.expected").write_bytes(b"".join(expected_lines(log)))


if __name__ == "__main__":
    main()
