"""A group and a copy, behind a writer that never syncs. Neither may get ahead of the disk."""

from torture import records
from torture.history import RECORD_FORMAT, parse_records
from torture.power.workload import Workload
from torture.rig.feeding import APPEND, Producer
from torture.trial import Failure


class BehindAWriter(Workload):
    def prepare(self):
        self.topic = self.create_topic("kept", 2, "segment.bytes=64K")
        self.stream = records.events("a", self.random.random())

    def start(self):
        command = [*APPEND, self.topic, "--sync", "never", "--linger", "1ms"]
        self.fed = [Producer(self.processes, self.name, command, self.stream, self.note_file("offsets"))]
        self.running.append(self.fed[0].process)

    def read(self, topic):
        return parse_records(self.output_of("klog-read", topic, "-F", RECORD_FORMAT))


class Group(BehindAWriter):
    def prepare(self):
        super().prepare()
        self.delivered = set()
        self.committed = {}

    def start(self):
        super().start()
        self.run_beside("member", "klog-read", self.topic, "-g", "g", "-f", "-F", RECORD_FORMAT)

    def has_got_on(self):
        return len(self.printed("member")) > 20

    def verify(self):
        self.delivered.update(parse_records(self.printed("member")))
        has_commits = "g" in self.output_of("klog-group", "list", self.topic)
        rows = self.output_of("klog-group", "export", self.topic, "g") if has_commits else []
        committed = {int(partition): int(offset) for _, partition, offset in (row.split(",") for row in rows)}
        log = self.read(self.topic)
        for partition in committed | self.committed:
            offset, before = committed.get(partition, 0), self.committed.get(partition, 0)
            passed = [entry for entry in log if entry[0].partition == partition and entry[0].offset < offset]
            what = f"the group's offset {offset} in partition {partition}"
            if len(passed) < offset:
                raise Failure(f"{what} is beyond the log's end, {len(passed)}")
            if skipped := [str(place) for place, _ in set(passed) - self.delivered]:
                raise Failure(f"{what} skips {skipped[:5]}")
            if offset < before:
                raise Failure(f"{what} was {before} after an earlier cut")
            self.tried["records that a group has passed"] += offset - before
        self.committed = committed


class Copy(BehindAWriter):
    def prepare(self):
        super().prepare()
        self.copy = self.data.with_name("copied")
        self.processes.run("klog-replicate", self.data, self.copy, "--once")

    def size_of_copy(self):
        return sum(path.stat().st_size for path in self.copy.glob("kept-*/*.log"))

    def start(self):
        self.size_at_start = self.size_of_copy()
        super().start()
        self.run_beside("replicate", "klog-replicate", self.data, self.copy)

    def has_got_on(self):
        return self.size_of_copy() > self.size_at_start

    def verify(self):
        source = self.read(self.topic)
        if ahead := [str(place) for place, _ in set(self.read(self.copy / "kept")) - set(source)]:
            raise Failure(f"the copy has {ahead[:5]}, which its source has lost")
        self.processes.run("klog-check", self.copy)
        self.processes.run("klog-replicate", self.data, self.copy, "--once")
        if self.read(self.copy / "kept") != source:
            raise Failure("the copy has caught up, and differs from its source")
