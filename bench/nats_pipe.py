"""Usage: nats_pipe.py HOST:PORT in|out STREAM

Pipes lines into a new JetStream stream or out of it. Debian has NATS's server, but no client for the shell.
"""

import json
import socket
import sys
from itertools import islice
from typing import Any

BATCH = 5000


class Connection:
    def __init__(self, address: str) -> None:
        host, _, port = address.partition(":")
        self.socket = socket.create_connection((host, int(port)))
        self.replies = self.socket.makefile("rb", buffering=1 << 20)
        self.socket.sendall(b'CONNECT {"verbose":false}\r\nSUB reply 1\r\n')

    def ask(self, subject: str, payload: bytes) -> None:
        self.socket.sendall(b"PUB %b reply %d\r\n%b\r\n" % (subject.encode(), len(payload), payload))

    def receive(self) -> bytes:
        """The next message, which must be one line."""
        while not (line := self.replies.readline()).startswith(b"MSG"):
            if line.startswith(b"PING"):
                self.socket.sendall(b"PONG\r\n")
            elif not line.startswith(b"INFO"):
                sys.exit(f"NATS says {line!r}")
        return self.replies.readline()[:-2]

    def answer(self) -> Any:
        answer = json.loads(self.receive())
        if "error" in answer:
            sys.exit(f"NATS says {answer}")
        return answer

    def call(self, api: str, **request: object) -> Any:
        self.ask(f"$JS.API.{api}", json.dumps(request).encode())
        return self.answer()


def pipe_in(nats: Connection, stream: str) -> None:
    """Only the last line of each batch is acknowledged, and the next batch is on its way by then."""
    nats.call(f"STREAM.CREATE.{stream}", name=stream, storage="file")
    subject, waiting = stream.encode(), False
    while lines := [line[:-1] for line in islice(sys.stdin.buffer, BATCH)]:
        nats.socket.sendall(b"".join(b"PUB %b %d\r\n%b\r\n" % (subject, len(one), one) for one in lines[:-1]))
        nats.ask(stream, lines[-1])
        if waiting:
            nats.answer()
        waiting = True
    if waiting:
        nats.answer()


def pipe_out(nats: Connection, stream: str) -> None:
    consumer = nats.call(f"CONSUMER.CREATE.{stream}", stream_name=stream, config={"ack_policy": "none"})
    left = consumer["num_pending"]
    while count := min(left, BATCH):
        nats.ask(f"$JS.API.CONSUMER.MSG.NEXT.{stream}.{consumer['name']}", b"%d" % count)
        sys.stdout.buffer.write(b"".join(nats.receive() + b"\n" for _ in range(count)))
        left -= count


if __name__ == "__main__":
    {"in": pipe_in, "out": pipe_out}[sys.argv[2]](Connection(sys.argv[1]), sys.argv[3])
