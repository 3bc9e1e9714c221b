"""What klog-retain and klog-compact cost when cron starts them and there is nothing to do."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Arguments, Command, WrongResultError, measure
from bench.report import Row
from bench.workspace import Workspace

PARTITIONS = 1000
# Every way to get at a file's content. With -y, strace writes the path after each descriptor.
READING_CALLS = "read,pread64,readv,preadv,preadv2,mmap,sendfile,splice,copy_file_range"
ON_A_LOG = re.compile(r"\d+<[^>]*\.log>")


def run(workspace: Workspace) -> Iterator[Row]:
    directory = workspace.scratch / "data"
    trace = workspace.scratch / "trace"
    fill(directory / "table")
    if count_log_reads(["klog-compact", directory, "--roll"], trace) == 0:
        raise WrongResultError("the trace does not show the reads of a compaction")
    fill(directory / "table", records_each=2)

    for tool in ["klog-retain", "klog-compact"]:
        reads = count_log_reads([tool, directory], trace)
        [subject] = measure([Command(tool, [tool, directory])], workspace.runs)
        work = f"`{tool}` with nothing to do on {PARTITIONS:,} partitions"
        yield Row(work, f"{reads} reads of record data", "none", reads == 0, subject)


def fill(topic: Path, records_each: int = 40) -> None:
    """Each key comes twice."""
    count = records_each * PARTITIONS
    lines = "".join(f"key{number % (count // 2)}:value {number}\n" for number in range(count))
    settings = ["--partitions", str(PARTITIONS), "-c", "cleanup.policy=compact,delete"]
    subprocess.run(["klog-append", topic, "-K", ":", *settings], input=lines, text=True, check=True)


def count_log_reads(arguments: Arguments, trace: Path) -> int:
    strace = ["strace", "--seccomp-bpf", "-f", "-y", "-s", "0", "-e", f"trace={READING_CALLS}"]
    subprocess.run([*strace, "-o", trace, *arguments], check=True)
    return len(ON_A_LOG.findall(trace.read_text()))
