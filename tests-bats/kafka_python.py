"""Kafka's formats by way of python3-kafka, which shares no code with klog.

Usage: kafka_python.py COMMAND ARGUMENT..., where COMMAND is one of the functions in COMMANDS.
"""

import gzip
import json
import struct
import sys
from pathlib import Path

import lz4.frame
import snappy
import zstandard
from kafka import KafkaConsumer, TopicPartition
from kafka.partitioner.default import murmur2
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.memory_records import MemoryRecords
from kafka.record.util import calc_crc32c

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
HEADER_BYTES = 61
TRANSACTIONAL, CONTROL = 0x10, 0x20
write = sys.stdout.buffer.write


def text(data):
    return None if data is None else bytes(data).decode()


def batches(paths):
    for path in paths:
        records = MemoryRecords(Path(path).read_bytes())
        assert records.valid_bytes() == records.size_in_bytes(), f"{path} ends in a part of a batch"
        while batch := records.next_batch():
            assert batch.magic == 2 and batch.validate_crc()
            yield batch


def decode(*paths):
    """Prints the records of segments, with the members that klog-read --json gives them."""
    for batch in batches(paths):
        for record in batch:
            members = {
                "offset": record.offset,
                "timestamp": record.timestamp,
                "key": text(record.key),
                "value": text(record.value),
                "headers": [{"key": key, "value": text(value)} for key, value in record.headers],
            }
            print(json.dumps(members, separators=(",", ":"), ensure_ascii=False))


def codecs(*paths):
    """Prints the codec of each batch."""
    for batch in batches(paths):
        print(CODECS[batch.compression_type])


def place(partitions):
    """Prints, for each key on stdin, the partition that the Java client gives it."""
    for line in sys.stdin.buffer:
        print((murmur2(line.removesuffix(b"\n")) & 0x7FFFFFFF) % int(partitions))


def consume(broker, topic, start):
    """Prints the offsets and values of partition 0 from `start` to its end, with fetches of one byte."""
    consumer = KafkaConsumer(bootstrap_servers=broker, max_partition_fetch_bytes=1, fetch_max_wait_ms=10)
    partition = TopicPartition(topic, 0)
    consumer.assign([partition])
    consumer.seek(partition, int(start))
    end = consumer.end_offsets([partition])[partition]
    while consumer.position(partition) < end:
        for record in consumer.poll(timeout_ms=50).get(partition, []):
            print(record.offset, record.value.decode())


def build(records, offset=0, attributes=0, transform=bytes):
    """A batch of (key, value) pairs, whose encoded records have gone through `transform`."""
    producer = 7 if attributes & TRANSACTIONAL else -1
    builder = DefaultRecordBatchBuilder(2, 0, False, producer, min(producer, 0), min(producer, 0), 1 << 30)
    for delta, (key, value) in enumerate(records):
        builder.append(delta, None, key, value, [])
    batch = builder.build()
    batch[HEADER_BYTES:] = transform(bytes(batch[HEADER_BYTES:]))
    struct.pack_into(">qi", batch, 0, offset, len(batch) - 12)
    struct.pack_into(">h", batch, 21, attributes)
    struct.pack_into(">I", batch, 17, calc_crc32c(bytes(batch[21:])))
    return batch


def snappy_batch(framing):
    """Writes the lines of stdin as one batch: a raw block, or framed blocks with a big or little header."""

    def framed(data):
        blocks = [snappy.compress(data[start : start + 1000]) for start in range(0, len(data), 1000)]
        versions = (1).to_bytes(4, framing) * 2
        return b"\x82SNAPPY\0" + versions + b"".join(struct.pack(">i", len(b)) + b for b in blocks)

    records = [(None, line) for line in sys.stdin.buffer.read().splitlines()]
    write(build(records, 0, CODECS.index("snappy"), snappy.compress if framing == "raw" else framed))


def inflating_batch(codec, mebibytes):
    """Writes a small batch with a good CRC that inflates to so many zeros."""
    compress = {
        "gzip": lambda data: gzip.compress(data, 1),
        "snappy": snappy.compress,
        "lz4": lambda data: lz4.frame.compress(data, block_linked=False, store_size=False),
        "zstd": zstandard.ZstdCompressor(write_content_size=False).compress,
    }[codec]
    write(build([(None, b"")], 0, CODECS.index(codec), lambda _: compress(bytes(int(mebibytes) << 20))))


def transactions(count=3):
    """Writes the first so many of a committed, an aborted and an open transaction. Each record says which."""
    kinds = [(0, b"committed", 1), (2, b"aborted", 0), (4, b"open", None)]
    for offset, value, marker in kinds[: int(count)]:
        write(build([(None, value)], offset, TRANSACTIONAL))
        if marker is not None:
            write(build([(struct.pack(">hh", 0, marker), bytes(6))], offset + 1, TRANSACTIONAL | CONTROL))


def raise_version(path):
    """Rewrites one of klog's binary files as the next version of the format would frame it."""
    data = bytearray(Path(path).read_bytes())
    for start in range(0, len(data), 512):
        version, length = struct.unpack_from(">hI", data, start + 4)
        struct.pack_into(">h", data, start + 4, version + 1)
        end = start + 10 + length
        struct.pack_into(">I", data, end, calc_crc32c(bytes(data[start:end])))
    Path(path).write_bytes(data)


COMMANDS = [decode, codecs, place, consume, snappy_batch, inflating_batch, transactions, raise_version]

if __name__ == "__main__":
    {command.__name__: command for command in COMMANDS}[sys.argv[1]](*sys.argv[2:])
