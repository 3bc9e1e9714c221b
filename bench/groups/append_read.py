"""klog-append and klog-read against dd and cat, and their cost on a large log against a small one."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Command, expect_output, measure
from bench.report import Row, memory_under, time_at_most
from bench.workspace import Workspace, remove

MEMORY_LIMIT_MIB = 32
# A command of a millisecond needs many more runs for a steady median.
SHORT_RUNS_FACTOR = 40


def run(workspace: Workspace) -> Iterator[Row]:
    yield from append_all(workspace)
    large = stored_topic(workspace.scratch / "large", workspace.input())
    small = stored_topic(workspace.scratch / "small", workspace.input(workspace.lines // 100))
    yield from read_all(workspace, large)
    yield from touch_the_end(workspace, large, small)


def stored_topic(log_directory: Path, lines: Path) -> Path:
    topic = log_directory / "lines"
    subprocess.run(["klog-append", topic, lines], check=True)
    # Write-back must not compete with the runs that follow.
    os.sync()
    return topic


def append_all(workspace: Workspace) -> Iterator[Row]:
    lines, output = workspace.input(), workspace.scratch / "output"
    topic = output / "lines"

    def start_empty() -> None:
        # Each run removes the other command's output too, so that it meets no write-back.
        remove(output)
        output.mkdir()

    dd = Command(
        "`dd bs=256k`",
        ["dd", "bs=256k", "status=none", f"of={output / 'copy'}"],
        stdin=lines,
        prepare=start_empty,
    )
    append = Command(
        "klog-append",
        ["klog-append", topic, "--sync", "never"],
        stdin=lines,
        prepare=start_empty,
        verify=lambda: expect_output(["klog-read", topic], lines),
    )
    # klog goes last, so that its output is still there to verify.
    baseline, subject = measure([dd, append], workspace.runs)
    remove(output)
    yield time_at_most(2.5, f"Append {workspace.lines:,} lines, `--sync never`", subject, baseline)
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory of `klog-append`", subject)


def read_all(workspace: Workspace, topic: Path) -> Iterator[Row]:
    lines = workspace.input()
    expect_output(["klog-read", topic], lines)
    segments = sorted(topic.parent.glob("*/*.log"))
    reads = []
    for where, through_pipe in [("to `/dev/null`", False), ("through a pipe", True)]:
        read = Command("klog-read", ["klog-read", topic], through_pipe=through_pipe)
        # The input lies in the page cache in larger pieces than the segments do, which speeds `cat` up.
        cats = [
            Command("`cat` of the input", ["cat", lines], through_pipe=through_pipe),
            Command("`cat` of the segments", ["cat", *segments], through_pipe=through_pipe),
        ]
        subject, *baselines = measure([read, *cats], workspace.runs)
        reads.append(subject)
        for baseline in baselines:
            yield time_at_most(2.5, f"Read {workspace.lines:,} lines {where}", subject, baseline)
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory of `klog-read`", *reads)


def touch_the_end(workspace: Workspace, large: Path, small: Path) -> Iterator[Row]:
    line = workspace.input(1)
    runs = workspace.runs * SHORT_RUNS_FACTOR

    def tail(name: str, topic: Path, stored: Path) -> Command:
        expected = topic.parent.with_suffix(".last-line")
        expected.write_bytes(subprocess.check_output(["tail", "-n", "1", stored]))
        arguments: list[str | Path] = ["klog-read", topic, "--tail", "1"]
        return Command(name, arguments, verify=lambda: expect_output(arguments, expected))

    def append(name: str, topic: Path) -> Command:
        return Command(
            name,
            ["klog-append", topic, "--sync", "never"],
            stdin=line,
            verify=lambda: expect_output(["klog-read", topic, "--tail", "1"], line),
        )

    on_large, on_small = f"on {workspace.lines:,} records", f"on {workspace.lines // 100:,} records"
    tails = [
        tail(on_large, large, workspace.input()),
        tail(on_small, small, workspace.input(workspace.lines // 100)),
    ]
    yield time_at_most(1.3, f"`--tail 1` {on_large}", *measure(tails, runs))
    appends = [append(on_large, large), append(on_small, small)]
    yield time_at_most(1.3, f"Append one line {on_large}, `--sync never`", *measure(appends, runs))
