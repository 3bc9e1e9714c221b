"""klog and Kafka behind one interface, so that the same client can do the same work on both."""

import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.example_cluster import running
from bench.kafka import kafka_brokers
from bench.measure import WrongResultError
from bench.processes import wait_until
from bench.serving import serving


@dataclass(frozen=True)
class Brokers:
    """One broker or a cluster."""

    name: str
    address: str
    """For Kafka's protocol over TCP."""
    pids: Sequence[int]
    directories: Sequence[Path]
    unsynced_settings: Sequence[str]
    """Those of a topic whose acknowledgements promise the page cache."""
    synced_settings: Sequence[str]
    zeromq_url: str = ""

    @property
    def url(self) -> str:
        return f"kafka://{self.address}"

    @contextmanager
    def topic(self, partitions: int = 1, settings: Sequence[str] = ()) -> Iterator[str]:
        """The name of a new topic on all brokers. Afterwards, nothing of it is left to be written back."""
        name, replicas = uuid.uuid4().hex, len(self.directories)
        settings = [*settings, f"min.insync.replicas={replicas // 2 + 1}"]
        shape = [f"--partitions={partitions}", f"--replicas={replicas}"]
        target = f"{self.url}/{name}"
        subprocess.run(["klog-topic", "create", target, *shape, *(f"-c{s}" for s in settings)], check=True)

        def stored() -> int:
            return sum(len(list(directory.glob(f"{name}-*"))) for directory in self.directories)

        wait_until(f"{self.name} has made a topic", lambda: stored() == partitions * replicas)
        subprocess.run(["klog-read", target], check=True)
        yield name
        subprocess.run(["klog-topic", "delete", target], check=True)
        wait_until(f"{self.name} has deleted a topic", lambda: stored() == 0)

    def expect_lines(self, topic: str, lines: Path) -> None:
        """Raises WrongResultError unless the topic holds each line once, in any order."""
        with (
            subprocess.Popen(["klog-read", f"{self.url}/{topic}"], stdout=subprocess.PIPE) as reader,
            lines.open("rb") as expected,
        ):
            same = reader.stdout and sum(map(hash, reader.stdout)) == sum(map(hash, expected))
        if not same or reader.returncode != 0:
            raise WrongResultError(f"{self.name} does not hold the lines of {lines}")


def klog_at(address: str, pids: Sequence[int], directories: Sequence[Path], zeromq_url: str) -> Brokers:
    unsynced, synced = ["flush.on.ack=false"], ["flush.on.ack=true"]
    return Brokers("klog", address, pids, directories, unsynced, synced, zeromq_url)


@contextmanager
def real_kafka(home: Path, count: int, settings: Sequence[str] = ()) -> Iterator[Brokers]:
    states = [home / f"kafka-{number}" for number in range(count)]
    with kafka_brokers(states, settings) as address:
        pids = [int((state / "pid").read_text()) for state in states]
        yield Brokers("Kafka", address, pids, [state / "data" for state in states], [], ["flush.messages=1"])


@contextmanager
def single_brokers(home: Path, kafka_settings: Sequence[str] = ()) -> Iterator[tuple[Brokers, Brokers]]:
    """klog-serve and Kafka, both at their default settings but for those given."""
    directory = home / "klog"
    with (
        serving(directory) as (pid, urls),
        real_kafka(home, 1, kafka_settings) as kafka,
    ):
        yield klog_at(urls["kafka"].removeprefix("kafka://"), [pid], [directory], urls["tcp"]), kafka


@contextmanager
def clusters(home: Path) -> Iterator[tuple[Brokers, Brokers]]:
    """Three nodes of klog with their ZooKeeper, and three of Kafka."""
    with running(home / "klog") as cluster, real_kafka(home, 3) as kafka:
        directories = sorted(cluster.directory.glob("node-*"))
        yield klog_at(cluster.kafka_address, cluster.pids("*"), directories, cluster.url), kafka
