"""How soon klog-serve is ready beside Kafka, and its memory when idle and under load."""

import resource
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.kafka import kafka
from bench.measure import Measurement, WrongResultError
from bench.processes import cpu_seconds, peak_memory_bytes
from bench.report import Row, memory_under, speed_at_least
from bench.serving import serving
from bench.workspace import Workspace

CONNECTIONS = 1000
PARTITIONS = 10_000
OPEN_FILES = 4096


def run(workspace: Workspace) -> Iterator[Row]:
    directory = workspace.scratch / "data"
    starts = []
    for _ in range(workspace.runs):
        start = time.perf_counter()
        with server(directory) as (pid, _):
            starts.append(time.perf_counter() - start)
            idle = usage_of(pid, starts)
    yield speed_at_least(50, "`klog-serve` until it is ready", idle, kafka_starts(workspace))
    yield memory_under(20, "Peak memory of an idle `klog-serve`", idle)

    subprocess.run(["klog-topic", "create", directory / "t", "--partitions", str(PARTITIONS)], check=True)
    with server(directory) as (pid, port):
        load(port)
        work = f"Peak memory with {CONNECTIONS:,} connections on {PARTITIONS:,} partitions"
        yield memory_under(256, work, usage_of(pid, starts))


@contextmanager
def server(directory: Path) -> Iterator[tuple[int, int]]:
    """Its process id and its port for Kafka's clients."""
    with serving(directory, wrapper=["prlimit", f"--nofile={OPEN_FILES}"]) as (pid, urls):
        yield pid, int(urls["kafka"].rpartition(":")[2])


def usage_of(pid: int, starts: list[float]) -> Measurement:
    return Measurement("klog-serve", starts, [cpu_seconds([pid])], peak_memory_bytes([pid]))


def kafka_starts(workspace: Workspace) -> Measurement:
    state, seconds = workspace.scratch / "kafka", []
    kafka("format", state)
    for _ in range(workspace.runs):
        start = time.perf_counter()
        kafka("start", state)
        seconds.append(time.perf_counter() - start)
        kafka("stop", state)
    return Measurement("Kafka", seconds, [0], 0)


def load(port: int) -> None:
    """Each connection waits for its share of the partitions, while kcat writes to all of them."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    share = PARTITIONS // CONNECTIONS
    with ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CONNECTIONS)
        ]
        for number, client in enumerate(clients):
            client.sendall(fetch_request(range(number * share, (number + 1) * share)))
        lines = "".join(f"{number}:a value\n" for number in range(20 * PARTITIONS))
        kcat = ["kcat", "-P", "-b", f"127.0.0.1:{port}", "-t", "t", "-K", ":", "-X", "linger.ms=1000"]
        subprocess.run(kcat, input=lines, text=True, check=True)
        for client in clients:
            [size] = struct.unpack(">i", client.recv(4, socket.MSG_WAITALL))
            if b"a value" not in client.recv(size, socket.MSG_WAITALL):
                raise WrongResultError("a fetch came back without records")


def fetch_request(partitions: range) -> bytes:
    """Version 4, for the topic `t` from its start, with a wait of a minute."""
    message = struct.pack(
        ">hhihiiiibihci", 1, 4, 0, -1, -1, 60_000, 1, 1 << 20, 0, 1, 1, b"t", len(partitions)
    )
    message += b"".join(struct.pack(">iqi", number, 0, 1 << 20) for number in partitions)
    return struct.pack(">i", len(message)) + message
