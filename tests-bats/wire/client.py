"""A Kafka client that sends what it is told, over TCP or ZeroMQ. kafka-python encodes the messages."""

import socket
import struct
import time

import layout
import zmq
from kafka.protocol import admin, fetch, metadata, offset, produce
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.memory_records import MemoryRecords
from kafka.record.util import calc_crc32c

DEADLINE_SECONDS = 60


class Client:
    def __init__(self, url):
        self.zmq = not url.startswith("kafka://")
        if self.zmq:
            self.socket = zmq.Context.instance().socket(zmq.DEALER)
            self.socket.rcvtimeo = DEADLINE_SECONDS * 1000
            self.socket.linger = 0
            self.socket.rcvhwm = 1  # What is not read stays with the server.
            self.socket.connect(url)
        else:
            host, port = url.removeprefix("kafka://").split(":")
            self.socket = socket.create_connection((host, int(port)), DEADLINE_SECONDS)
            self.incoming = self.socket.makefile("rb")

    def close(self):
        if not self.zmq:
            self.incoming.close()
        self.socket.close()

    def send_bytes(self, key, version, body):
        message = struct.pack(">hhih", key, version, 7, -1) + body
        if self.zmq:
            self.socket.send(message)
        else:
            self.socket.sendall(struct.pack(">i", len(message)) + message)

    def receive_bytes(self):
        """The body of the next reply, or None once the server has closed the connection."""
        if self.zmq:
            return self.socket.recv()[4:] or None
        try:
            length = self.incoming.read(4)
        except ConnectionResetError:
            return None
        return self.incoming.read(*struct.unpack(">i", length))[4:] if length else None

    def send(self, request):
        self.send_bytes(request.API_KEY, request.API_VERSION, request.encode())
        return lambda: request.RESPONSE_TYPE.decode(self.receive_bytes())

    def call(self, request):
        return self.send(request)()

    def call_flexible(self, key, version, request, values, response, tagged=None):
        """`request` and `response` are layouts. For `tagged`, see layout.decode()."""
        self.send_bytes(key, version, b"\0" + layout.encode(request, values, flexible=True))
        return layout.decode(response, self.receive_bytes()[1:], flexible=True, tagged=tagged)

    def create(self, topic, partitions=1, settings=None, replicas=1):
        wanted = (topic, partitions, replicas, [], list((settings or {}).items()))
        return self.call(admin.CreateTopicsRequest[3]([wanted], 10000, False)).topic_errors[0][1]

    def metadata(self, topic, create=False):
        """The error, and the number of partitions."""
        error, _, _, partitions = self.call(metadata.MetadataRequest[4]([topic], create)).topics[0]
        return error, len(partitions)

    def start_produce(self, topic, batch, partition=0, acks=-1):
        reply = self.send(produce.ProduceRequest[7](None, acks, 10000, [(topic, [(partition, batch)])]))
        return lambda: tuple(reply().topics[0][1][0][1:3])

    def produce(self, *arguments, **options):
        """The error and the base offset."""
        return self.start_produce(*arguments, **options)()

    def start_fetch(self, topic, start, partition=0, max_bytes=1 << 20, wait_ms=0, epoch=-1):
        wanted = [(topic, [(partition, epoch, start, -1, max_bytes)])]
        reply = self.send(fetch.FetchRequest[10](-1, wait_ms, 1, 1 << 24, 0, 0, -1, wanted, []))

        def result():
            _, error, end, _, _, _, self.last_batches = reply().topics[0][1][0]
            return error, end, decode(self.last_batches)

        return result

    def fetch(self, *arguments, **options):
        """The error, the high watermark, and (offset, timestamp, key, value) of each record."""
        return self.start_fetch(*arguments, **options)()

    def offset_at(self, topic, time_ms, partition=0):
        """The error, the timestamp and the offset."""
        reply = self.call(offset.OffsetRequest[2](-1, 0, [(topic, [(partition, time_ms)])]))
        return tuple(reply.topics[0][1][0][1:])

    def settings(self, name, resource_type=2):
        reply = self.call(admin.DescribeConfigsRequest[1]([(resource_type, name, None)], False))
        return {entry[0]: entry[1] for entry in reply.resources[0][4]}


def make_batch(values, key=b"k", time_ms=None, codec=0, producer=(-1, -1, -1)):
    builder = DefaultRecordBatchBuilder(2, codec, False, *producer, batch_size=1 << 30)
    for delta, value in enumerate(values):
        builder.append(delta, time_ms and time_ms + delta, key, value, [])
    return bytes(builder.build())


def patched(batch, position, layout, value):
    """With another value in one field, and a CRC that fits."""
    changed = bytearray(batch)
    struct.pack_into(layout, changed, position, value)
    struct.pack_into(">I", changed, 17, calc_crc32c(bytes(changed[21:])))
    return bytes(changed)


def decode(records):
    batches, found = MemoryRecords(records), []
    while batches.has_next():
        batch = batches.next_batch()
        assert batch.validate_crc()
        found += [(record.offset, record.timestamp, record.key, record.value) for record in batch]
    return found


def expect(actual, expected):
    assert actual == expected, f"got {actual!r}, expected {expected!r}"


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
