"""Writers that print what is acknowledged: alone, beside retention or compaction, and through a server."""

import signal

from torture import records
from torture.checker import expect_no_anomalies
from torture.history import RECORD_FORMAT, History, Reading, parse_records
from torture.power.workload import Workload
from torture.rig.commits import committer, expect_groups, expect_offsets, parse_commits
from torture.rig.feeding import APPEND, Producer
from torture.rig.processes import wait_until
from torture.trial import Failure

PARTITIONS = 2
# Of records under retention, and of tombstones.
LIFE_MS = 300


class Appends(Workload):
    SETTINGS = ("segment.bytes=8K",)
    IS_COMPACTED = False

    def prepare(self):
        self.topic = self.create_topic("kept", PARTITIONS, *self.SETTINGS)
        self.history = History(str(self.topic), self.IS_COMPACTED)
        stream = records.updates if self.IS_COMPACTED else records.events
        self.streams = {writer: stream(writer, self.random.random()) for writer in ("a", "b")}

    def start_writers(self, target, *options):
        for writer, stream in self.streams.items():
            command = [*APPEND, target, "-z", self.random.choice(["none", "lz4", "zstd"]), "--linger", "1ms"]
            name = f"{self.name}-{writer}"
            self.fed.append(
                Producer(self.processes, name, [*command, *options], stream, self.note_file(writer))
            )

    def start(self):
        self.start_writers(self.topic, "--sync", self.random.choice(["batch", "batch", "exit"]))
        self.running += [producer.process for producer in self.fed]

    def has_got_on(self):
        return all(producer.answered() for producer in self.fed)

    def note_writes(self):
        for producer in self.fed:
            writes = self.history.producers[f"{producer.name}.{self.starts}"] = producer.writes()
            self.tried["records acknowledged"] += sum(1 for write in writes if write.place)
            producer.input.close()
        self.fed = []

    def check_log(self):
        """What was read after an earlier cut came from the disk, so it must stay as well."""
        log = Reading("the log", parse_records(self.output_of("klog-read", self.topic, "-F", RECORD_FORMAT)))
        self.history.readings = [reading for _, reading in self.history.final_logs]
        self.history.final_logs = [(set(range(PARTITIONS)), log)]
        self.expire()
        expect_no_anomalies(self.history)

    def expire(self):
        """Tells the history what maintenance may have taken."""

    def horizon(self):
        """What was sent since then was too young to go. The tools' clock may lag by a tick."""
        horizon = self.stopped_at - LIFE_MS / 1000 + 0.02
        writes = [write for some in self.history.producers.values() for write in some]
        self.tried["records too young to go"] += sum(
            1 for one in writes if one.place and one.sent_at >= horizon
        )
        return horizon

    def verify(self):
        self.note_writes()
        self.check_log()


class Retention(Appends):
    SETTINGS = ("segment.bytes=4K", f"retention.ms={LIFE_MS}")

    def start(self):
        self.repeat_beside("retain", "klog-retain", self.data)
        super().start()

    def expire(self):
        self.history.expired_before = self.horizon()

    def has_got_on(self):
        return super().has_got_on() and self.printed("retain")


class Compaction(Appends):
    SETTINGS = ("segment.bytes=4K", "cleanup.policy=compact", f"delete.retention.ms={LIFE_MS}")
    IS_COMPACTED = True

    def start(self):
        self.repeat_beside("compact", "klog-compact", self.data, "--force", "--roll")
        super().start()

    def expire(self):
        self.history.purged_before = self.horizon()

    def has_got_on(self):
        return super().has_got_on() and self.printed("compact")


class Server(Appends):
    """Its clients are on another machine. They outlive the cut, and send again what had no answer."""

    URL = "ipc://server.socket"

    def start_server(self):
        ready = self.notes / "ready"
        ready.unlink(missing_ok=True)
        command = ["klog-serve", self.data, "--listen", self.URL, "--ready-file", ready]
        server = self.processes.start(self.name, *command)
        wait_until(lambda: self.processes.expect_none_has_died() or ready.exists(), "klog-serve to start")
        return server

    def prepare(self):
        super().prepare()
        self.commits = {}

    def start(self):
        self.running.append(self.start_server())
        self.start_writers(f"{self.URL}/kept", "--connect-timeout", "10m", "--retry-for", "10m")
        self.run_beside("commits", *committer(self.URL, f"g{self.starts}", pause=0.01))
        # A client that has never had an answer does not wait for its server.
        for producer in self.fed:
            producer.feed(1)
        wait_until(self.has_got_on, "the server's first answers")

    def has_got_on(self):
        self.processes.expect_none_has_died()
        return super().has_got_on() and self.printed("commits")

    def verify(self):
        if self.fed:
            server = self.start_server()
            for producer in self.fed:
                producer.finish(self.processes)
            if status := server.end(signal.SIGTERM):
                raise Failure(f"klog-serve left with {status}:\n{self.processes.last_words(server)}")
            fresh = parse_commits(self.printed("commits"))
            expect_offsets(
                fresh, lambda group: self.processes.run("klog-group", "export", self.topic, group).stdout
            )
            self.commits |= fresh
            self.tried["commits acknowledged"] += len(fresh)
        super().verify()
        expect_groups(self.commits, self.output_of("klog-group", "list", self.topic))
