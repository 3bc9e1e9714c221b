"""Usage: fetch_answers.py NAME. Runs klog's tools on a mock cluster whose fetches bring nothing."""

import subprocess
import sys
import time

from client import expect
from failovers import Tool, numbers
from mock_cluster import Cluster

UNKNOWN_SERVER_ERROR = -1


def spoil_fetches(cluster, offset, error, times):
    """So many fetches from `offset` on get this error, and no records."""
    fetch, left = cluster.fetch, [times]

    def spoiled(broker, *request):
        answer = fetch(broker, *request)
        if request[-1][0][1][0][2] < offset or left[0] == 0:
            return answer
        left[0] -= 1
        number, _, *positions, _ = answer[-1][0][1][0]
        return *answer[:-1], [("t", [(number, error, *positions, b"")])]

    cluster.fetch = spoiled
    return left


def spoiled_fetches_are_repeated(error):
    cluster = Cluster()
    cluster.append(range(90))
    left = spoil_fetches(cluster, 30, error, times=4)
    expect(Tool("klog-read", cluster.url(), "-g", "g").finish(), numbers(90))
    expect((left, cluster.committed), ([0], {0: 90}))

    left = spoil_fetches(cluster, 30, error, times=4)
    Tool("klog-replicate", cluster.url(), "copy", "--once").finish()
    expect((left, subprocess.check_output(["klog-read", "copy/t"], text=True).split()), ([0], numbers(90)))


def empty_fetches():
    spoiled_fetches_are_repeated(0)


def unknown_errors():
    spoiled_fetches_are_repeated(UNKNOWN_SERVER_ERROR)


def records_that_never_come():
    cluster = Cluster()
    cluster.append(range(90))
    spoil_fetches(cluster, 30, 0, times=-1)
    reader = Tool("klog-read", cluster.url(), "-g", "g", "--retry-for", "300ms")
    expect(reader.finish(1), numbers(30))
    assert "sends nothing from offset 30 on" in reader.messages()
    assert cluster.committed.get(0, 0) <= 30


def throttle():
    cluster, throttle_ms, fetched_at = Cluster(), 400, []
    cluster.append(range(60))
    fetch = cluster.fetch

    def throttled(broker, *request):
        fetched_at.append(time.monotonic())
        return (throttle_ms, 0, 0, []) if len(fetched_at) == 2 else fetch(broker, *request)

    cluster.fetch = throttled
    expect(Tool("klog-read", cluster.url()).finish(), numbers(60))
    expect(len(fetched_at), 3)
    assert fetched_at[2] - fetched_at[1] >= throttle_ms / 1000


if __name__ == "__main__":
    globals()[sys.argv[1]]()
