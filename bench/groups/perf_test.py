"""kafka-producer-perf-test and kafka-consumer-perf-test on klog-serve and on Kafka."""

from collections.abc import Iterator
from functools import partial

from bench.brokers import Brokers, single_brokers
from bench.contest import KAFKA_WARM_UPS, Turn, contest
from bench.kafka import JavaClients, java_clients
from bench.perf_tests import consumer_perf_test, producer_perf_test
from bench.processes import peak_memory_bytes
from bench.report import Row, format_bytes, server_cpu_at_most, share_at_most, speed_at_least
from bench.workspace import Workspace


def run(workspace: Workspace) -> Iterator[Row]:
    with single_brokers(workspace.scratch) as both, java_clients() as java:
        warm_ups = KAFKA_WARM_UPS
        for size, label, records in (
            (100, "100 B", workspace.lines // 2),
            (1024, "1 KB", workspace.lines // 12),
        ):
            for partitions, spread in (1, "1 partition"), (16, "16 partitions"):
                turns = {one.name: partial(both_tests, java, one, partitions, records, size) for one in both}
                for step, found in contest(turns, workspace.runs, warm_ups, records).items():
                    work = f"{step} {label}, {spread}"
                    yield speed_at_least(1, work, found["klog"], found["Kafka"])
                    yield server_cpu_at_most(0.5, f"{work}: broker CPU", found["klog"], found["Kafka"])
                warm_ups = 1
        ours, theirs = (peak_memory_bytes(one.pids) for one in both)
    figures = format_bytes(ours), f"Kafka: {format_bytes(theirs)}"
    yield share_at_most(0.1, "The broker's peak memory in all these runs", ours / theirs, figures)


def both_tests(
    java: JavaClients, brokers: Brokers, partitions: int, records: int, size: int, turn: Turn
) -> None:
    with brokers.topic(partitions) as topic:
        for step, test in ("Produce", producer_perf_test), ("Consume", consumer_perf_test):
            with turn.step(step, brokers.pids) as sample:
                sample.seconds = test(java, brokers.address, topic, records, size)
