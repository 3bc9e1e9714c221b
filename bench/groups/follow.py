"""How long a line takes from klog-append's input to a follower's output, against a pipe through cat."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from bench.log_lines import generate
from bench.measure import Arguments, Measurement, WrongResultError
from bench.report import Row, time_at_most, time_beside
from bench.workspace import Workspace

LINES_PER_RUN = 600
# Long enough for every process to fall asleep again.
PAUSE_SECONDS = 0.001


@dataclass(frozen=True)
class Route:
    """Two descriptors: what goes into the one comes out of the other."""

    name: str
    entrance: int
    exit: int

    def seconds_for(self, line: bytes) -> float:
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        os.write(self.entrance, line)
        arrived = os.read(self.exit, 4096)
        seconds = time.perf_counter() - start
        if arrived != line:
            raise WrongResultError(f"{self.name} gave {arrived!r} for {line!r}")
        return seconds


def start(stack: ExitStack, arguments: Arguments) -> tuple[int, int]:
    """Returns the descriptors of its input and its output. It ends when they are closed."""
    process = stack.enter_context(subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    assert process.stdin and process.stdout
    return process.stdin.fileno(), process.stdout.fileno()


def run(workspace: Workspace) -> Iterator[Row]:
    topic = workspace.scratch / "data" / "lines"
    subprocess.run(["klog-topic", "create", topic], check=True, stdout=subprocess.DEVNULL)
    lines = [line.encode() for line in generate(LINES_PER_RUN)]
    with ExitStack() as stack:
        entrance, _ = start(stack, ["klog-append", topic, "--linger", "0", "--sync", "never"])
        _, output = start(stack, ["klog-read", topic, "--follow"])
        routes = [Route("klog", entrance, output), Route("a pipe through `cat`", *start(stack, ["cat"]))]
        _warm_up, *rounds = [
            [[route.seconds_for(line) for line in lines] for route in routes]
            for _ in range(workspace.runs + 1)
        ]

    def at(percentile: int) -> Iterator[Measurement]:
        runs: Sequence[list[float]]
        for route, runs in zip(routes, zip(*rounds, strict=True), strict=True):
            seconds = [statistics.quantiles(samples, n=100)[percentile - 1] for samples in runs]
            yield Measurement(route.name, seconds, cpu_seconds=(), peak_rss_bytes=0)

    work = "From `klog-append --linger 0` to a follower's output"
    yield time_beside(f"{work}, median", *at(50))
    yield time_at_most(3, f"{work}, p99", *at(99))
