"""Usage: lossy_proxy.py PORT SERVER_PORT [--old-protocol] [--lose request|reply KEY]

Forwards Kafka's requests from one loopback port to another, and prints a line once it listens. It notes the
key and the version of each request in the file `requests`.

--old-protocol  hides the feature transaction.version
--lose          drops the first request with this key, or the reply to it, and hangs up. It then writes the
                request's transactional id to the file `lost`, and holds all requests back until the file
                `resume` exists.
"""

import argparse
import contextlib
import socket
import struct
import threading
from pathlib import Path

from client import wait_until

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("server_port", type=int)
parser.add_argument("--old-protocol", action="store_true")
parser.add_argument("--lose", nargs=2, default=["", "-1"])
options = parser.parse_args()
has_lost = threading.Event()


def frames(connection):
    with connection.makefile("rb") as incoming, contextlib.suppress(OSError):
        while length := incoming.read(4):
            yield length + incoming.read(int.from_bytes(length, "big"))


def hang_up(*connections):
    for connection in connections:
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


def note_loss(request):
    """In a flexible version, the id follows the client's id and a count of tags, behind a short length."""
    start = 14 + struct.unpack_from(">h", request, 12)[0] + 1
    Path("lost").write_bytes(request[start + 1 : start + request[start]] + b"\n")


def forward_requests(near, far, doomed):
    for request in frames(near):
        key, version, correlation_id = struct.unpack_from(">hh4s", request, 4)
        if has_lost.is_set():
            wait_until(Path("resume").exists)
        with Path("requests").open("a") as notes:
            print(key, version, file=notes)
        if key == int(options.lose[1]) and not has_lost.is_set():
            has_lost.set()
            if options.lose[0] == "request":
                note_loss(request)
                break
            doomed[correlation_id] = request
        with contextlib.suppress(OSError):
            far.sendall(request)
    hang_up(near, far)


def forward_replies(near, far, doomed):
    feature = b"transaction.version"
    for reply in frames(far):
        if reply[4:8] in doomed:
            note_loss(doomed[reply[4:8]])
            break
        with contextlib.suppress(OSError):
            near.sendall(reply.replace(feature, feature.upper()) if options.old_protocol else reply)
    hang_up(near, far)


listener = socket.create_server(("127.0.0.1", options.port))
print("listening", flush=True)
while True:
    client, _ = listener.accept()
    with contextlib.suppress(OSError):
        ends = client, socket.create_connection(("127.0.0.1", options.server_port)), {}
        for work in (forward_requests, forward_replies):
            threading.Thread(target=work, args=ends, daemon=True).start()
