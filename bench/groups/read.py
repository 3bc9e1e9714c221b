"""klog-read against cat."""

from collections.abc import Iterator

from bench.local_topic import MEMORY_LIMIT_MIB, segments_of, stored_topic
from bench.measure import Command, expect_output, measure
from bench.report import Row, memory_under, time_at_most
from bench.workspace import Workspace, remove

# The JSON is read by a parser that has no code in common with its writer.
THROUGH_JSON = 'klog-read "$0" --json | klog-append "$1" --json --sync never && klog-read "$1"'


def run(workspace: Workspace) -> Iterator[Row]:
    lines, work = workspace.input(), f"Read {workspace.lines:,} lines"
    topic, copy = stored_topic(workspace.scratch / "data", lines), workspace.scratch / "copy"
    expect_output(["klog-read", topic], lines)
    expect_output(["sh", "-c", THROUGH_JSON, topic, copy / "lines"], lines)
    remove(copy)

    plain, json, *cats = measure(
        [
            Command("klog-read", ["klog-read", topic]),
            Command("klog-read", ["klog-read", topic, "--json"]),
            Command("`cat` of the segments", ["cat", *segments_of(topic)]),
            # It is smaller, and may lie in the page cache in larger pieces. Both speed `cat` up.
            Command("`cat` of the input", ["cat", lines]),
        ],
        workspace.runs,
    )
    for cat in cats:
        yield time_at_most(1.5, f"{work} to `/dev/null`", plain, cat)
    for cat in cats:
        yield time_at_most(5, f"{work} to `/dev/null`, `--json`", json, cat)

    piped, cat = measure(
        [
            Command("klog-read", ["klog-read", topic], through_pipe=True),
            Command("`cat` of the input", ["cat", lines], through_pipe=True),
        ],
        workspace.runs,
    )
    yield time_at_most(1.5, f"{work} through a pipe", piped, cat)
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory of `klog-read`", plain, json, piped)
