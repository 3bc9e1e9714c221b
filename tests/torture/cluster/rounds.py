"""A round: new topics, clients that work through some faults, and a check of all that they were told.

Each round takes the names of the last for its topics and groups, so whatever outlives a deletion shows.
"""

import shutil
import time
from functools import partial

from torture.checker import expect_no_anomalies
from torture.cluster.bit_flip import without_leader_epochs
from torture.cluster.clients import TOPICS, Clients
from torture.history import RECORD_FORMAT, History, Reading, Record, Write, parse_places, parse_records
from torture.rig.commits import expect_groups, expect_offsets, parse_commits
from torture.rig.feeding import APPEND
from torture.rig.processes import wait_until, whole_lines
from torture.trial import Failure

FAULTS_IN_A_ROUND = 25


class Round:
    def __init__(self, trial, cluster, number):
        self.trial = trial
        self.cluster = cluster
        self.directory = trial.work / f"r{number}"

    def run(self, nemesis):
        cluster = self.cluster
        self.directory.mkdir()
        cluster.processes.note(f"round {self.directory.name}")
        self.create_topics()
        for node in cluster.nodes.values():
            node.start(["cron"])
        clients = Clients(cluster, self.directory, self.trial.seed)
        with clients.feeder:
            clients.await_progress()
            enough = nemesis.struck + FAULTS_IN_A_ROUND
            while nemesis.struck < enough and self.trial.goes_on(nemesis.struck) and not clients.quitters():
                nemesis.run_episode(clients)
            cluster.processes.note("the faults are over")
            cluster.await_health()
        complaints = clients.finish_writing()
        for node in cluster.nodes.values():
            node.kill(["cron"])
        self.await_moves()
        histories = [self.collect(name, clients) for name in TOPICS]
        for history in histories:
            self.check(history)
        # Only now, since librdkafka gives up when its records are lost, and the loss says more.
        if complaints:
            raise Failure("\n".join(complaints))
        self.check_commits(parse_commits(whole_lines(clients.commits)))
        cluster.await_whole_disks()
        self.await_equal_replicas()
        for consumer in clients.followers + clients.members:
            consumer.end()
        self.delete_topics()
        shutil.rmtree(self.directory)

    def groups_of_kept(self):
        return set(self.cluster.insist("klog-group", "list", f"{self.cluster.url}/kept").split())

    def create_topics(self):
        """They must have inherited nothing from those of the last round."""
        cluster = self.cluster
        for name, topic in TOPICS.items():
            settings = [f"--setting={setting}" for setting in topic.settings]
            url = f"{cluster.url}/{name}"
            cluster.insist(
                *["klog-topic", "create", url, "--if-not-exists", "--replicas", 3],
                *["--partitions", topic.partitions, *settings],
            )
        cluster.await_health()
        if survivors := {group for group in self.groups_of_kept() if group.startswith("once-")}:
            raise Failure(f"commits have outlived their topic: {sorted(survivors)}")

    def delete_topics(self):
        cluster = self.cluster
        for name in TOPICS:
            cluster.insist("klog-topic", "delete", f"{cluster.url}/{name}", "--if-exists")

        def leftovers():
            directories = [node.directory for node in cluster.nodes.values()]
            return [path for one in directories for name in TOPICS for path in one.glob(f"{name}-[0-9]")]

        wait_until(lambda: not leftovers(), lambda: f"the deletion of {leftovers()}")

    def await_moves(self):
        moves = self.cluster.moves

        def unfinished():
            placed = {name: self.cluster.placement(name) for name in TOPICS}
            return [(name, number) for (name, number), to in moves.items() if set(placed[name][number]) != to]

        wait_until(lambda: not unfinished(), lambda: f"the reassignment of {unfinished()}")
        self.trial.tried["reassignments seen to end"] += len(moves)
        moves.clear()

    def await_equal_replicas(self):
        """Of `kept`, from which nothing is ever taken: byte for byte, and to their very ends."""
        # A wrong epoch stays in its file, and is put right whenever the batch is sent.
        spoilt = {flip.file.parent.name for flip in self.cluster.flips if flip.hits_leader_epoch}
        self.cluster.flips.clear()

        def bytes_of(holder, partition):
            directory = self.cluster.nodes[holder].directory / f"kept-{partition}"
            log = b"".join(path.read_bytes() for path in sorted(directory.glob("[0-9]*.log")))
            return without_leader_epochs(log) if directory.name in spoilt else log

        def differing():
            return [
                f"kept-{partition}"
                for partition, holders in self.cluster.placement("kept").items()
                if len({bytes_of(holder, partition) for holder in holders}) > 1
            ]

        wait_until(lambda: not differing(), lambda: f"the replicas of {differing()} to be equal")

    def write_last_records(self, name):
        """Whoever has these has all that it will ever get."""
        writes = []
        for partition in range(TOPICS[name].partitions):
            record = Record(f"last.{partition}", self.directory.name)
            command = [*APPEND, f"{self.cluster.url}/{name}", "-p", partition, "--connect-timeout", "2m"]
            printed = self.cluster.network.hub.run(*command, text=record.as_line()).stdout
            writes.append(Write(record, *parse_places(printed.splitlines()), time.time()))
        return writes

    def read_to_end(self, target, last_writes):
        """Followers learn of the high watermark a moment after the producer."""

        def attempt():
            done = self.cluster.succeeds("klog-read", target, "-F", RECORD_FORMAT)
            seen = parse_records(done.stdout.splitlines()) if done else []
            return seen if {write.place for write in last_writes} <= dict(seen).keys() else None

        return Reading(str(target), wait_until(attempt, lambda: f"all of {self.cluster.complaint}"))

    def collect(self, name, clients):
        cluster, topic = self.cluster, TOPICS[name]
        history = History(name, topic.is_compacted)
        history.producers = {producer.name: producer.writes() for producer in clients.producers[name]}
        last = history.producers["the last records"] = self.write_last_records(name)
        history.final_logs.append(
            (set(range(topic.partitions)), self.read_to_end(f"{cluster.url}/{name}", last))
        )
        for partition, holders in cluster.placement(name).items():
            for holder in holders:
                replica = cluster.nodes[holder].directory / f"{name}-{partition}"
                history.final_logs.append(({partition}, self.read_to_end(replica, [last[partition]])))
        if topic.retention_seconds:
            history.expired_before = time.time() - topic.retention_seconds
            # The waits are noted only about once a second.
            history.may_repeat = {
                write.record
                for some in history.producers.values()
                for write in some
                if write.waited > topic.retention_seconds - 3
            }
        # A loss would keep the consumers from the end, and says more than that they hang.
        expect_no_anomalies(history)

        consumers = [consumer for consumer in clients.followers + clients.members if consumer.topic == name]
        for group in {consumer.group for consumer in consumers}:
            history.readings += self.await_readings(
                clients, [one for one in consumers if one.group == group], last
            )
        if name == "kept":
            for node in cluster.nodes.values():
                history.readings += node.take_local_readings()
        return history

    def await_readings(self, clients, consumers, last_writes):
        def attempt():
            self.cluster.processes.expect_none_has_died()
            clients.restart_consumers()
            readings = [reading for consumer in consumers for reading in consumer.readings()]
            places = {place for reading in readings for place, _ in reading.seen}
            return readings if all(write.place in places for write in last_writes) else None

        return wait_until(attempt, f"{[consumer.name for consumer in consumers]} to read to the end")

    def check(self, history):
        expect_no_anomalies(history)
        writes = [write for some in history.producers.values() for write in some]
        tried = self.trial.tried
        tried["records acknowledged"] += sum(1 for write in writes if write.place)
        tried["records without an answer"] += sum(1 for write in writes if not write.place)
        tried["records read"] += sum(len(reading.seen) for reading in history.readings)
        tried["replicas compared"] += len(history.final_logs) - 1
        if history.is_compacted or history.expired_before:
            taken = len(writes) - len(history.final_logs[0][1].seen)
            tried[f"records taken by {'compaction' if history.is_compacted else 'retention'}"] += taken

    def check_commits(self, acknowledged):
        cluster = self.cluster
        cluster.await_health()
        expect_groups(acknowledged, self.groups_of_kept())
        expect_offsets(acknowledged, partial(cluster.insist, "klog-group", "export", f"{cluster.url}/kept"))
        self.trial.tried["commits acknowledged"] += len(acknowledged)
