"""klog-append and klog-read with a codec, against that codec's own command at the same level."""

import os
from collections.abc import Iterator
from functools import partial

from bench.local_topic import MEMORY_LIMIT_MIB, segments_of
from bench.measure import Command, Measurement, expect_output, measure
from bench.report import Row, figure, memory_under, time_at_most
from bench.workspace import Workspace, remove

LEVELS = {"lz4": 1, "zstd": 3}


def run(workspace: Workspace) -> Iterator[Row]:
    ours: list[Measurement] = []
    for codec in LEVELS:
        for row in compare(workspace, codec):
            ours += [row.subject] if row.subject else []
            yield row
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory with a codec", *ours)


def compare(workspace: Workspace, codec: str) -> Iterator[Row]:
    lines, level = workspace.input(), LEVELS[codec]
    topic, packed = workspace.scratch / codec / "lines", workspace.scratch / f"lines.{codec}"
    work = f"{workspace.lines:,} lines with {codec}"

    append = Command(
        "klog-append",
        ["klog-append", topic, "--sync", "never", "-z", f"{codec}:{level}"],
        stdin=lines,
        prepare=partial(remove, topic.parent),
    )
    pack = Command(
        f"`{codec} -{level}`",
        [codec, f"-{level}", "-c"],
        stdin=lines,
        stdout=packed,
        prepare=partial(remove, packed),
    )
    yield time_at_most(1.1, f"Append {work}, `--sync never`", *measure([append, pack], workspace.runs))
    stored = sum(segment.stat().st_size for segment in segments_of(topic))
    yield figure(f"Size with {codec}", f"{stored / 1e6:.1f} MB against {packed.stat().st_size / 1e6:.1f} MB")

    os.sync()
    read = Command("klog-read", ["klog-read", topic])
    unpack = Command(f"`{codec} -d`", [codec, "-dc", packed])
    for command in (read, unpack):
        expect_output(command.arguments, lines)
    yield time_at_most(1.1, f"Read {work}", *measure([read, unpack], workspace.runs))
