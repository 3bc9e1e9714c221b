"""Times commands against each other."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Arguments = Sequence[str | Path]
NOTHING = Path(os.devnull)
# A command of a millisecond needs many more runs for a steady median.
SHORT_RUNS_FACTOR = 40


class WrongResultError(Exception):
    """A command did not do its work, so its time means nothing."""


@dataclass(frozen=True)
class Command:
    """A program to time. No shell stands in between: it would cost as much as a short command."""

    name: str
    arguments: Arguments
    stdin: Path = NOTHING
    stdout: Path = NOTHING
    through_pipe: bool = False
    """Whether the output passes through a pipe and `cat` on its way."""
    prepare: Callable[[], object] = lambda: None
    """Called before each run, untimed."""
    verify: Callable[[], object] = lambda: None
    """Called after the last run; raises WrongResultError."""


@dataclass(frozen=True)
class Measurement:
    name: str
    wall_seconds: Sequence[float]
    cpu_seconds: Sequence[float]
    peak_rss_bytes: int
    server_cpu_seconds: Sequence[float] = ()
    records: int = 0
    """How many each run has moved, where the rate is of interest."""

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.wall_seconds)


def measure(commands: Sequence[Command], runs: int) -> list[Measurement]:
    """Warms each command up, then runs them in turn, so that a change of load hits all alike."""
    peaks = [peak_rss_bytes(command) for command in commands]
    rounds = [[run_once(command) for command in commands] for _ in range(runs)]
    for command in commands:
        command.verify()
    return [
        Measurement(command.name, [wall for wall, _ in samples], [cpu for _, cpu in samples], peak)
        for command, samples, peak in zip(commands, zip(*rounds, strict=True), peaks, strict=True)
    ]


def peak_rss_bytes(command: Command) -> int:
    """Runs the command under GNU time, since a direct child would inherit Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        run_once(command, wrapper=["/usr/bin/time", "--format=%M", f"--output={report.name}"])
        return int(report.read()) * 1024


def run_once(command: Command, wrapper: Arguments = ()) -> tuple[float, float]:
    """Returns the seconds that passed, and the CPU seconds of the command without the pipe's reader."""
    command.prepare()
    with ExitStack() as stack:
        stdin = stack.enter_context(command.stdin.open("rb"))
        stdout: IO[bytes] | None = stack.enter_context(command.stdout.open("wb"))
        if command.through_pipe:
            stdout = stack.enter_context(
                subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=stdout)
            ).stdin
        start = time.perf_counter()
        process = subprocess.Popen([*wrapper, *command.arguments], stdin=stdin, stdout=stdout)
        _, status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise WrongResultError(f"{command.name} ended with status {process.returncode}")
    return wall_seconds, usage.ru_utime + usage.ru_stime


def expect_output(arguments: Arguments, expected: Path) -> None:
    """Raises WrongResultError unless the program succeeds and prints exactly the file's bytes."""
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as program:
        comparison = subprocess.run(["cmp", "-", expected], stdin=program.stdout, check=False)
    if comparison.returncode != 0 or program.returncode != 0:
        raise WrongResultError(f"`{' '.join(map(str, arguments))}` did not print {expected}")
