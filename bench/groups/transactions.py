"""What transactions cost: in klog-append, in klog-group run and through a server. And what -j gains."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.brokers import Brokers, single_brokers
from bench.contest import Turn, contest, warm_up
from bench.kafka import JavaClients, java_clients
from bench.local_topic import start_empty, stored_topic
from bench.measure import Command, WrongResultError, expect_output, measure
from bench.report import Row, speed_at_least, time_at_most
from bench.workspace import Workspace

BATCH = 1000
RECORDS_PER_TRANSACTION = 10
JOBS, JOB_SECONDS, PARALLEL_JOBS = 64, 0.1, 8


def run(workspace: Workspace) -> Iterator[Row]:
    yield atomic_append(workspace)
    yield exactly_once(workspace)
    yield small_transactions(workspace)
    yield parallel_jobs(workspace)


def atomic_append(workspace: Workspace) -> Row:
    lines, directory = workspace.input(), workspace.scratch / "append"
    topic = directory / "lines"
    plain = Command(
        "without `--atomic`", ["klog-append", topic], lines, prepare=partial(start_empty, directory)
    )
    atomic = replace(
        plain,
        name="klog-append --atomic",
        arguments=["klog-append", topic, "--atomic"],
        verify=partial(expect_output, ["klog-read", topic], lines),
    )
    # The command to verify goes last, so that its output is still there.
    baseline, subject = measure([plain, atomic], workspace.runs)
    return time_at_most(1.2, f"Append {workspace.lines:,} lines with `--atomic`", subject, baseline)


def worker(name: str, directory: Path, lines: Path, *arguments: str | Path) -> Command:
    """A klog-group run over a topic that holds these lines, in a log directory that is new for each run."""

    def prepare() -> None:
        start_empty(directory)
        stored_topic(directory, lines)

    return Command(name, ["klog-group", "run", directory / "lines", "workers", *arguments], prepare=prepare)


def exactly_once(workspace: Workspace) -> Row:
    records = max(workspace.lines // 5, BATCH)
    lines, directory = workspace.input(records), workspace.scratch / "pipeline"
    stage = ["--batch", str(BATCH), "--output", str(directory / "copy"), "--", "cat"]
    at_least_once = worker("`--at-least-once`", directory, lines, "--at-least-once", *stage)
    once = replace(
        worker("klog-group run", directory, lines, *stage),
        verify=partial(expect_output, ["klog-read", directory / "copy"], lines),
    )
    baseline, subject = (
        replace(found, records=records) for found in measure([at_least_once, once], workspace.runs)
    )
    return speed_at_least(
        0.8, f"{records:,} lines through `cat` exactly once, `--batch {BATCH}`", subject, baseline
    )


def small_transactions(workspace: Workspace) -> Row:
    count = max(workspace.lines // 50_000, 10)
    lines = workspace.input(count * RECORDS_PER_TRANSACTION)
    # For all topics, since a commit is not durable unless __transaction_state is synced too.
    with single_brokers(workspace.scratch, ["log.flush.interval.messages=1"]) as both, java_clients() as java:
        turns = {one.name: partial(commit_each, java, one, lines) for one in both}
        warm_up(turns["Kafka"])
        found = contest(turns, workspace.runs)["commit"]
    work = f"{count:,} transactions of {RECORDS_PER_TRANSACTION} records from a Java producer, synced"
    return speed_at_least(1, work, found["klog"], found["Kafka"])


def commit_each(java: JavaClients, brokers: Brokers, lines: Path, turn: Turn) -> None:
    with brokers.topic(1, brokers.synced_settings) as topic:
        with turn.step("commit", brokers.pids) as sample:
            answer = java.run("transactions", brokers.address, topic, lines, RECORDS_PER_TRANSACTION)
            sample.seconds = float(answer[0])
        brokers.expect_lines(topic, lines)


def parallel_jobs(workspace: Workspace) -> Row:
    lines, directory = workspace.input(JOBS), workspace.scratch / "jobs"

    def expect_committed() -> None:
        if subprocess.check_output(["klog-read", directory / "lines", "-g", "workers"]):
            raise WrongResultError("not all jobs are committed")

    def jobs(count: int) -> Command:
        return worker(f"`-j {count}`", directory, lines, "-j", str(count), "--", "sleep", str(JOB_SECONDS))

    baseline, subject = measure(
        [jobs(1), replace(jobs(PARALLEL_JOBS), verify=expect_committed)], workspace.runs
    )
    work = f"{JOBS} jobs in one partition that sleep {JOB_SECONDS:g} s, `-j {PARALLEL_JOBS}`"
    return speed_at_least(7, work, subject, baseline)
