"""klog-mirror against MirrorMaker 2, from one Kafka to another."""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench.brokers import Brokers, real_kafka
from bench.kafka import KAFKA
from bench.measure import Command, Measurement, WrongResultError, peak_rss_bytes, run_once
from bench.processes import wait_until
from bench.report import Row, memory_under, speed_at_least
from bench.workspace import Workspace

PARTITIONS, WARM_UPS = 4, 2
# Each round trims the topics, and their segments are to go before the next.
BROKER_SETTINGS = ["log.retention.check.interval.ms=500"]
MIRROR_MAKER_TOPICS = [
    "checkpoints.topic",
    "heartbeats.topic",
    "offset-syncs.topic",
    "config.storage",
    "offset.storage",
    "status.storage",
]


def run(workspace: Workspace) -> Iterator[Row]:
    records = workspace.lines // 2
    ours = []
    for codec in ("none", "lz4"):
        home = workspace.scratch / codec
        with (
            real_kafka(home / "source", 1, BROKER_SETTINGS) as source,
            real_kafka(home / "target", 1, BROKER_SETTINGS) as target,
            source.topic(PARTITIONS) as topic,
            mirror_maker(home, source, target, topic, codec) as rival,
        ):
            subject, baseline = Race(source, target, topic, rival).run(workspace, records, codec)
        ours.append(subject)
        batches = "uncompressed" if codec == "none" else codec
        yield speed_at_least(3, f"Mirror {records:,} lines from Kafka to Kafka, {batches}", subject, baseline)
    yield memory_under(64, "Memory of `klog-mirror`", *ours)


@contextmanager
def mirror_maker(
    home: Path, source: Brokers, target: Brokers, topic: str, codec: str
) -> Iterator["subprocess.Popen[bytes]"]:
    """It copies only records, and calls its copy source.TOPIC."""
    settings = [
        "clusters=source,target",
        f"source.bootstrap.servers={source.address}",
        f"target.bootstrap.servers={target.address}",
        "source->target.enabled=true",
        f"source->target.topics={topic}",
        f"target.producer.compression.type={codec}",
        # It is frozen between its turns, and must not lose its tasks for that.
        "target.session.timeout.ms=300000",
        "tasks.max=2",
        "replication.factor=1",
        *(f"{name}.replication.factor=1" for name in MIRROR_MAKER_TOPICS),
        *(f"{name}.enabled=false" for name in ("emit.heartbeats", "emit.checkpoints", "sync.topic.acls")),
    ]
    file = home / "mirror-maker.properties"
    file.write_text("\n".join(settings))
    with subprocess.Popen([*KAFKA, "java", "org.apache.kafka.connect.mirror.MirrorMaker", file]) as process:
        try:
            yield process
        finally:
            process.kill()


class Race:
    """In each round the source gets a backlog, and each tool catches up while the other does nothing."""

    def __init__(
        self, source: Brokers, target: Brokers, topic: str, rival: "subprocess.Popen[bytes]"
    ) -> None:
        self.target, self.topic, self.rival = target, topic, rival
        self.original = f"{source.url}/{topic}"
        self.our_copy, self.its_copy = f"{target.url}/{topic}", f"{target.url}/source.{topic}"

    def run(self, workspace: Workspace, records: int, codec: str) -> tuple[Measurement, Measurement]:
        lines = workspace.input(records)
        command = Command("klog-mirror", ["klog-mirror", self.original, self.our_copy, "--once"])
        # MirrorMaker is at work once it has copied a record.
        subprocess.run(["klog-append", self.original], input=b"first\n", check=True)
        wait_until("MirrorMaker has started", partial(self.rival_has_copied, 1))
        run_once(command)
        peak = 0
        ours = []
        theirs = []
        for number in range(1, WARM_UPS + workspace.runs + 1):
            self.rival.send_signal(signal.SIGSTOP)
            self.refill(lines, codec)
            if number <= WARM_UPS:
                peak = max(peak, peak_rss_bytes(command))
            else:
                ours.append(run_once(command))
            start = time.perf_counter()
            self.rival.send_signal(signal.SIGCONT)
            wait_until("MirrorMaker has caught up", partial(self.rival_has_copied, 1 + number * records))
            theirs.append(time.perf_counter() - start)
        for name in (self.topic, f"source.{self.topic}"):
            self.target.expect_lines(name, lines)
        walls, cpus = zip(*ours, strict=True)
        return (
            Measurement("klog-mirror", walls, cpus, peak, (), records),
            Measurement("MirrorMaker 2", theirs[WARM_UPS:], [], 0, (), records),
        )

    def refill(self, lines: Path, codec: str) -> None:
        """The batches have the size that Kafka's producer gives them by default."""
        for topic in (self.original, self.our_copy, self.its_copy):
            subprocess.run(["klog-topic", "trim", topic, "--before", "latest"], check=True)
        subprocess.run(["klog-append", self.original, "--batch-size", "16K", "-z", codec, lines], check=True)

    def rival_has_copied(self, records: int) -> bool:
        if self.rival.poll() is not None:
            raise WrongResultError(f"MirrorMaker has ended with status {self.rival.returncode}")
        # The topic is missing until MirrorMaker has started.
        command = ["klog-topic", "describe", self.its_copy, "--json"]
        rows = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
        return sum(int(json.loads(row)["end"] or 0) for row in rows) >= records
