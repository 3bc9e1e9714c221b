"""Usage: failovers.py NAME. Runs klog's tools through one scenario on a mock cluster."""

import atexit
import json
import random
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from client import DEADLINE_SECONDS, expect, make_batch, wait_until
from mock_cluster import NOT_LEADER, Cluster, HangUpError

# So that no scenario passes because a timeout has run out.
PATIENT = ["--connect-timeout", "1h", "-X", "request.timeout.ms=1h", "-X", "metadata.max.age.ms=1h"]


class Tool:
    def __init__(self, *words, overriding=()):
        folder = Path(tempfile.mkdtemp(dir="."))
        self.out, self.err = folder / "out", folder / "err"
        command = [*words, *PATIENT, *overriding]
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=err)
        atexit.register(self.process.kill)
        atexit.register(lambda: print(self.messages(), end=""))

    def feed(self, lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def lines(self):
        return self.out.read_text().split("\n")[:-1]

    def messages(self):
        return self.err.read_text()

    def await_lines(self, count):
        wait_until(lambda: len(self.lines()) >= count or self.process.poll() is not None)
        return self.lines()

    def finish(self, status=0):
        self.process.stdin.close()
        expect(self.process.wait(DEADLINE_SECONDS), status)
        return self.lines()


def numbers(*bounds):
    return [str(number) for number in range(*bounds)]


def restless_leaders():
    cluster, chance, met = Cluster(partitions=3), random.Random(1), set()

    def store(partition, batch):
        fault = chance.choice(["refused", "moved", "lost answer", "timed out", "too few"] + [None] * 60)
        met.add(fault)
        if fault in ("refused", "too few"):
            return NOT_LEADER if fault == "refused" else 19, -1
        result = partition.store_once(batch)
        if fault in ("moved", "lost answer"):
            cluster.elect(chance.randrange(3), cluster.partitions.index(partition))
        if fault == "lost answer":
            raise HangUpError
        return (7, -1) if fault == "timed out" else result

    cluster.store = store
    reader = Tool("klog-read", cluster.url(), "-f", "-n", "6000", "-F", r"%p %o %s\n")
    writer = Tool("klog-append", cluster.url(), "--batch-size", "200", "--print-offsets")
    writer.feed(range(6000))
    promised = [f"{place.replace(chr(9), ' ')} {value}" for value, place in enumerate(writer.finish())]
    expect(len(met), 6)
    expect([partition.values() for partition in cluster.partitions], [numbers(n, 6000, 3) for n in range(3)])
    expect(sorted(reader.finish()), sorted(promised))
    expect(writer.messages() + reader.messages(), "")


def silent_leader():
    cluster = Cluster()
    reader = Tool("klog-read", cluster.url(), "-f", "-n", "3")
    writer = Tool("klog-append", cluster.url(), "--print-offsets")
    writer.feed([0])
    reader.await_lines(1)
    writer.await_lines(1)
    # The second leader does not even take connections.
    with cluster:
        cluster.frozen = {0, 1}
    writer.feed([1])
    for leader in (1, 2):
        cluster.await_more("metadata", 5)
        with cluster:
            cluster.listed.remove(leader - 1)
            cluster.elect(leader)
    writer.feed([2])
    expect(writer.finish(), ["0\t0", "0\t1", "0\t2"])
    expect(reader.finish(), numbers(3))
    expect(Tool("klog-read", cluster.url(0, 1, 2)).finish(), numbers(3))


def unanswered_greeting():
    """As from a machine that has lost its power at that moment, and is back."""
    cluster, forgotten = Cluster(), []
    serve = cluster.serve
    cluster.serve = lambda broker, connection: (
        forgotten.append(connection) if broker == 1 and not forgotten else serve(broker, connection)
    )
    cluster.elect(1)
    impatient = ["-X", "request.timeout.ms=1s"]
    writer = Tool("klog-append", cluster.url(), "--print-offsets", overriding=impatient)
    writer.feed([0])
    expect((writer.finish(), len(forgotten)), (["0\t0"], 1))
    held = forgotten.pop()
    expect((Tool("klog-read", cluster.url(), overriding=impatient).finish(), len(forgotten)), (["0"], 1))
    held.close()


def leaderless_partition():
    cluster = Cluster(partitions=2)
    cluster.append(["first"], 1)
    reader = Tool("klog-read", cluster.url(), "-f", "-n", "4")
    reader.await_lines(1)
    cluster.elect(-1, 0)
    writer = Tool("klog-append", cluster.url(), "-p", "0")
    writer.feed(["late"])
    described = map(json.loads, Tool("klog-topic", "describe", cluster.url(), "--json").finish())
    expect([(row["leader"], row["end"]) for row in described], [(None, None), (1, 1)])
    for count in (2, 3):
        cluster.append(["meanwhile"], 1)
        reader.await_lines(count)
    cluster.elect(1, 0)
    writer.finish()
    expect(reader.finish(), ["first", "meanwhile", "meanwhile", "late"])


def cut_off_broker():
    """The broker in the URL goes on naming itself the leader."""
    cluster = Cluster()
    stale, fresh = cluster.metadata(0), cluster.metadata
    cluster.metadata = lambda broker: fresh(broker) if broker else stale
    cluster.elect(1)
    writer = Tool("klog-append", cluster.url())
    writer.feed(["a"])
    writer.finish()
    expect(cluster.partitions[0].values(), ["a"])


def forgotten_producer():
    for error in (59, 45):
        cluster = Cluster()

        def store(partition, batch, error=error):
            is_forgotten = len(partition.batches) >= 7 and batch[43:51] == partition.batches[0][43:51]
            return (error, -1) if is_forgotten else partition.store_once(batch)

        cluster.store = store
        writer = Tool("klog-append", cluster.url(), "--batch-size", "100")
        writer.feed(range(200))
        writer.finish(4 if error == 45 else 0)
        expect(cluster.partitions[0].values(), numbers(200))
        expect("may be lost" in writer.messages(), error == 45)


def divergence():
    """The new leader has more than the reader has seen, or less, or the reader has read nothing yet."""
    for start, new_records in [("earliest", 40), ("earliest", 5), ("latest", 40)]:
        cluster = Cluster()
        cluster.append(range(100))
        reader = Tool("klog-read", cluster.url(), "-f", "--from", start)
        before = numbers(100) if start == "earliest" else []
        reader.await_lines(len(before))
        cluster.await_more("fetch", 1)
        with cluster:
            cluster.elect(1, keep=80)
            cluster.append(range(1000, 1000 + new_records))
        expect(reader.await_lines(len(before) + new_records), before + numbers(1000, 1000 + new_records))
        expect(reader.messages().count("\n"), 1)
        assert (
            "t-0: the log has diverged at offset 80: its leader no longer has offsets 80 to 99"
            in reader.messages()
        )


def epoch_that_the_leader_never_had():
    cluster = Cluster()
    cluster.append(range(20))
    cluster.partitions[0].epoch = 3
    cluster.append([20])
    reader = Tool("klog-read", cluster.url(), "-f", "-n", "51")
    reader.await_lines(21)
    with cluster:
        cluster.partitions[0].epoch = 1
        cluster.elect(1, keep=10)
        cluster.append(range(100, 130))
        cluster.partitions[0].epoch = 4
    expect(reader.finish(), numbers(21) + numbers(100, 130))
    assert "diverged at offset 10:" in reader.messages()


def lagging_watermark():
    """The reader has 30 records when the leader changes."""
    for watermark, lacks_replicas in [(40, False), (40, True), (10, True)]:
        read_through_a_lag(watermark, lacks_replicas)


def read_through_a_lag(watermark, lacks_replicas):
    cluster = Cluster()
    cluster.append(range(100))
    partition, fetch, list_offsets = cluster.partitions[0], cluster.fetch, cluster.list_offsets

    def fetch_then_fail_over(*request):
        answer = fetch(*request)
        if partition.leader == 0:
            cluster.elect(1)
            partition.watermark, partition.lacks_replicas = watermark, lacks_replicas
        return answer

    def catch_up_later(*request):
        if cluster.requests["list_offsets"] > 4:
            partition.watermark = None
        return list_offsets(*request)

    cluster.fetch, cluster.list_offsets = fetch_then_fail_over, catch_up_later
    reader = Tool("klog-read", cluster.url())
    expect((reader.finish(), reader.messages()), (numbers(100), ""))


def standing_watermark():
    """A follower, and a group that starts meanwhile, are both ahead of it."""
    cluster = Cluster()
    cluster.append(range(100))
    cluster.committed[0] = 100
    partition = cluster.partitions[0]
    follower = Tool("klog-read", cluster.url(), "-f", "-n", "101")
    follower.await_lines(100)
    with cluster:
        cluster.elect(1)
        partition.watermark, partition.lacks_replicas = 40, True
    cluster.append([100])
    cluster.await_more("fetch", 3)
    member = Tool("klog-read", cluster.url(), "-g", "g")
    expect((member.finish(), member.messages(), cluster.committed), ([], "", {0: 100}))
    with cluster:
        partition.watermark = None
    expect((follower.finish(), follower.messages()), (numbers(101), ""))
    expect(Tool("klog-read", cluster.url(), "-g", "g").finish(), ["100"])


def divergence_above_a_standing_watermark():
    cluster = Cluster()
    cluster.append(range(100))
    cluster.committed[0] = 100
    partition = cluster.partitions[0]
    partition.watermark, partition.lacks_replicas = 40, True
    member = Tool("klog-read", cluster.url(), "-g", "g", "-f", "-n", "60")
    cluster.await_more("fetch", 2)
    with cluster:
        cluster.elect(1, keep=60)
        cluster.append(range(1000, 1060))
        partition.watermark = None
    expect(member.finish(), numbers(1000, 1060))
    assert "diverged at offset 60:" in member.messages()


def follower_behind_a_standing_watermark():
    cluster = Cluster(partitions=2)
    cluster.append(range(100))
    partition, fetch = cluster.partitions[0], cluster.fetch

    def fetch_then_fail_over(*request):
        answer = fetch(*request)
        if partition.leader == 0:
            cluster.elect(2)
            partition.watermark, partition.lacks_replicas = 40, True
        return answer

    cluster.fetch = fetch_then_fail_over
    reader = Tool("klog-read", cluster.url(), "-f", "-n", "101")
    reader.await_lines(40)
    cluster.append(["other"], 1)
    reader.await_lines(41)
    with cluster:
        partition.watermark = None
    expect((reader.finish(), reader.messages()), ([*numbers(40), "other", *numbers(40, 100)], ""))


def bad_crc():
    for after in (["z"], []):
        cluster = Cluster()
        cluster.append(["a"])
        cluster.partitions[0].store(make_batch([b"b", b"c", b"d"]).replace(b"\2d\0", b"\2X\0"))
        cluster.append(after)
        reader = Tool("klog-read", cluster.url())
        expect(reader.finish(3), ["a"])
        assert "CRC" in reader.messages() and "from offset 1 on" in reader.messages()
        reader = Tool("klog-read", cluster.url(), "--skip-damaged")
        expect((reader.finish(3), reader.messages().count("skipped")), (["a", *after], 1))


def moved_coordinator():
    cluster = Cluster()
    cluster.elect(2)
    reader = Tool("klog-read", cluster.url(), "-g", "g", "-f", "-X", "heartbeat.interval.ms=50")

    def read_and_commit(value):
        cluster.append([value])
        wait_until(lambda: cluster.committed.get(0) == value + 1)

    read_and_commit(0)
    with cluster:
        cluster.coordinator = 1
    read_and_commit(1)
    expect(cluster.generation, 1)
    with cluster:
        cluster.frozen, cluster.listed, cluster.coordinator, cluster.members = {1}, {0, 2}, 0, set()
    wait_until(lambda: cluster.generation == 2)
    read_and_commit(2)
    expect((reader.lines(), reader.messages()), (numbers(3), ""))


def limits_cut_retries_short():
    cluster = Cluster()
    cluster.elect(-1)
    writer = Tool("klog-append", cluster.url(), "--retry-for", "1h", "--linger", "0")
    writer.feed(["a"])
    cluster.await_more("metadata", 15)
    writer.process.send_signal(signal.SIGTERM)
    reader = Tool("klog-read", cluster.url(), "--retry-for", "1h", "--timeout", "300ms", "-n", "1")
    reader.finish(4)
    assert "stopped waiting: " in reader.messages()

    silent = Cluster()
    silent.append(["a"])
    silent.list_offsets = lambda broker, *_: silent.frozen.add(broker)
    reader = Tool("klog-read", silent.url(), "--retry-for", "1h", "--timeout", "300ms", "-n", "1")
    reader.finish(4)
    assert "does not answer" in reader.messages()
    writer.finish(1)
    assert "t-0 has no leader" in writer.messages()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
