"""klog-compact against Kafka's cleaner on the same segments, and its cost when there is nothing to do."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench.kafka import kafka
from bench.measure import Command, Measurement, WrongResultError, expect_output, measure
from bench.report import Row, memory_under, speed_at_least
from bench.workspace import Workspace, remove

CLEANER_DEADLINE_SECONDS = 300
MEMORY_MARGIN_MIB = 32
DEFAULT_MEMORY_MIB = 128
SMALL_MEMORY_MIB = 16
IDLE_PARTITIONS = 1000
COMPACTED = ["-K", ":", "-c", "cleanup.policy=compact"]
LISTED = ["-F", r"%o %k %s\n"]


def run(workspace: Workspace) -> Iterator[Row]:
    yield from against_kafka(workspace)
    yield nothing_to_do(workspace)


def against_kafka(workspace: Workspace) -> Iterator[Row]:
    records, keys = workspace.lines * 2, workspace.lines // 5
    original, copy = workspace.scratch / "original", workspace.scratch / "copy"
    write_updates(original / "t", records, keys)
    expected = workspace.scratch / "expected"
    kafka = time_kafkas_cleaner(workspace, original / "t-0", expected)

    def start_afresh() -> None:
        remove(copy)
        copy_segments(original / "t-0", copy / "t-0")
        os.sync()

    def compact(memory_mib: int, runs: int) -> Measurement:
        command = Command(
            "klog-compact",
            ["klog-compact", copy / "t", "--force", "--memory", f"{memory_mib}M"],
            prepare=start_afresh,
            verify=lambda: expect_output(["klog-read", copy / "t", *LISTED], expected),
        )
        return measure([command], runs)[0]

    usual = compact(DEFAULT_MEMORY_MIB, workspace.runs)
    yield speed_at_least(3, f"Compact {records:,} records over {keys:,} keys", usual, kafka)
    frugal = compact(SMALL_MEMORY_MIB, runs=1)
    for memory_mib, subject in [(DEFAULT_MEMORY_MIB, usual), (SMALL_MEMORY_MIB, frugal)]:
        work = f"Peak memory of `klog-compact --memory {memory_mib}M`"
        yield memory_under(memory_mib + MEMORY_MARGIN_MIB, work, subject)


def write_updates(topic: Path, records: int, keys: int) -> None:
    """Random keys with 50-byte values, all in closed segments."""
    program = f'BEGIN {{ srand(1); while (i++ < {records}) printf "user-%d:%050d\\n", rand() * {keys}, i }}'
    with subprocess.Popen(["awk", program], stdout=subprocess.PIPE) as lines:
        subprocess.run(["klog-append", topic, *COMPACTED], stdin=lines.stdout, check=True)
    # The ratio is never above 1, so this only rolls.
    subprocess.run(["klog-topic", "alter", topic, "-c", "min.cleanable.dirty.ratio=1"], check=True)
    subprocess.run(["klog-compact", topic, "--roll"], check=True)


def copy_segments(source: Path, partition: Path) -> None:
    """Neither cleaner writes into a closed segment's log, so those are only linked."""
    partition.mkdir(parents=True, exist_ok=True)
    for file in source.glob("0*"):
        remove(partition / file.name)
        is_closed_log = file.suffix == ".log" and file.stat().st_size > 0
        (os.link if is_closed_log else shutil.copy)(file, partition / file.name)


def time_kafkas_cleaner(workspace: Workspace, source: Path, survivors: Path) -> Measurement:
    """One partition for each run, after one that warms the JVM up. The times are the cleaner's own."""
    state, partitions = workspace.scratch / "kafka", workspace.runs + 1
    try:
        topic = ["--topic", "t", "--partitions", str(partitions), "--config", "cleanup.policy=compact"]
        kafka("topics", "--bootstrap-server", kafka("start", state), "--create", *topic)
        kafka("stop", state)
        for number in range(partitions):
            copy_segments(source, state / "data" / f"t-{number}")
        kafka("start", state, "log.cleaner.backoff.ms=100")
        seconds = wait_for_cleanings(state / "broker.log", partitions)[1:]
    finally:
        kafka("kill", state)
    with survivors.open("wb") as output:
        subprocess.run(["klog-read", state / "data" / "t-0", *LISTED], stdout=output, check=True)
    remove(state)
    return Measurement("Kafka's cleaner", seconds, [], 0)


def wait_for_cleanings(log: Path, count: int) -> list[float]:
    deadline = time.monotonic() + CLEANER_DEADLINE_SECONDS * count
    while time.monotonic() < deadline:
        found = re.findall(r"of log processed in ([\d.]+) seconds", log.read_text())
        if len(found) >= count:
            return [float(seconds) for seconds in found]
        time.sleep(0.2)
    raise WrongResultError("Kafka's cleaner did not finish")


def nothing_to_do(workspace: Workspace) -> Row:
    directory, trace = workspace.scratch / "idle", workspace.scratch / "trace"
    lines = "".join(f"key-{number}:value\n" for number in range(IDLE_PARTITIONS * 20))
    append = ["klog-append", f"{directory}/t", "--partitions", str(IDLE_PARTITIONS), *COMPACTED]
    subprocess.run(append, input=lines, text=True, check=True)
    subprocess.run(["klog-compact", directory, "--roll"], check=True)
    subprocess.run(append, input=lines, text=True, check=True)

    [subject] = measure([Command("klog-compact", ["klog-compact", directory])], workspace.runs)
    reads = "trace=read,pread64,readv,preadv,mmap"
    subprocess.run(["strace", "-fy", "-e", reads, "-o", trace, "klog-compact", directory], check=True)
    calls = trace.read_text()
    if calls.count("klog.state>") < IDLE_PARTITIONS:
        raise WrongResultError("the trace does not show klog-compact looking at every partition")
    count = calls.count(".log>")
    work = f"`klog-compact` with nothing to do on {IDLE_PARTITIONS:,} partitions"
    return Row(work, f"{count} reads of record data", "none", count == 0, subject)
