"""klog-check against cat, on the same segments."""

from collections.abc import Iterator

from bench.local_topic import stored_topic
from bench.measure import Command, WrongResultError, measure, run_once
from bench.report import Row, memory_under, time_at_most
from bench.workspace import Workspace

MEMORY_LIMIT_MIB = 64


def run(workspace: Workspace) -> Iterator[Row]:
    # The usual input, with two fifths of it again, makes a gigabyte.
    stored_topic(workspace.scratch / "data", workspace.input())
    topic = stored_topic(workspace.scratch / "data", workspace.input(workspace.lines * 2 // 5))
    segments = sorted(topic.parent.glob("*/*.log"))
    megabytes = sum(segment.stat().st_size for segment in segments) // 10**6

    def notices_damage() -> None:
        with segments[0].open("r+b") as log:
            log.seek(segments[0].stat().st_size // 2)
            log.write(b"damage")
        try:
            run_once(Command("klog-check", ["sh", "-c", 'klog-check "$0" 2>&1; [ $? = 3 ]', topic]))
        except WrongResultError as error:
            raise WrongResultError("klog-check did not notice damage") from error

    check = Command("klog-check", ["klog-check", topic], verify=notices_damage)
    subject, baseline = measure([check, Command("`cat`", ["cat", *segments])], workspace.runs)
    yield time_at_most(2, f"Check {megabytes:,} MB", subject, baseline)
    yield memory_under(MEMORY_LIMIT_MIB, "Peak memory of `klog-check`", subject)
