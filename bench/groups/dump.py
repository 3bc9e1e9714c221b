"""klog-dump against Kafka's DumpLogSegments, which needs Java."""

import subprocess
from collections.abc import Iterator

from bench.kafka import KAFKA
from bench.local_topic import stored_topic
from bench.measure import Arguments, Command, WrongResultError, measure
from bench.report import Row, memory_under, speed_at_least
from bench.workspace import Workspace

MEMORY_LIMIT_MIB = 64


def run(workspace: Workspace) -> Iterator[Row]:
    topic = stored_topic(workspace.scratch / "data", workspace.input())
    segments = sorted(topic.parent.glob("*/*.log"))

    def command(name: str, arguments: Arguments, record_start: str) -> Command:
        return Command(name, arguments, verify=lambda: expect_lines(arguments, record_start, workspace.lines))

    dump_log: Arguments = [*KAFKA, "dump-log", "--print-data-log"]
    table, json, kafka = measure(
        [
            command("klog-dump", ["klog-dump", "--records", *segments], "^  | "),
            command("klog-dump", ["klog-dump", "--records", "--json", *segments], '"type":"record"'),
            command("DumpLogSegments", [*dump_log, "--files", ",".join(map(str, segments))], "^| offset: "),
        ],
        workspace.runs,
    )
    yield speed_at_least(10, f"`klog-dump --records`, {workspace.lines:,} records", table, kafka)
    yield speed_at_least(10, f"`klog-dump --records --json`, {workspace.lines:,} records", json, kafka)
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory of `klog-dump`", table, json)


def expect_lines(arguments: Arguments, pattern: str, expected: int) -> None:
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as program:
        grep = subprocess.run(
            ["grep", "-ac", pattern], stdin=program.stdout, capture_output=True, check=False
        )
    if (count := int(grep.stdout)) != expected:
        raise WrongResultError(f"`{' '.join(map(str, arguments))}` printed {count} records, not {expected}")
