"""Appends that are all or nothing, and a worker that copies each of their records exactly once."""

from collections import Counter

from torture.power.workload import Workload
from torture.rig.processes import wait_until
from torture.trial import Failure

RUN_RECORDS = 12


class WholeRuns(Workload):
    """Each run of klog-append has the records RUN:1 to RUN:12, in several batches."""

    UNIT = ""

    def prepare(self):
        self.writers = []
        self.must_stay = set()

    def start_writer(self, name, options):
        """It prints the name of each run that has succeeded. `options` is shell, where $n counts from 0."""
        self.writers.append(name)
        script = f"""n=0; while :; do
            seq -f "$1.$n:%g" {RUN_RECORDS} | klog-append "$2" --batch-size 100 {options} || exit
            echo "$1.$n"; n=$((n + 1)); sleep 0.005
        done"""
        self.run_beside(name, "sh", "-c", script, "sh", f"{name}{self.starts}", self.topic)

    def has_got_on(self):
        return all(self.printed(name) for name in self.writers)

    def read(self, topic):
        """Returns (partition, offset, value) for each record. A killed writer may still be dying."""

        def read_to_the_end():
            done = self.processes.run("klog-read", topic, "-F", r"%p %o %s\n")
            return "still open" not in done.stderr and done

        done = wait_until(read_to_the_end, f"a dead writer to let go of the readers of {topic}")
        return [(int(p), int(o), value) for p, o, value in map(str.split, done.stdout.splitlines())]

    def verify_runs(self):
        """What was read after an earlier cut must stay as well."""
        acknowledged = {run for name in self.writers for run in self.printed(name)}
        self.writers = []
        log = self.read(self.topic)
        values = Counter(value for _, _, value in log)
        runs = Counter(value.split(":")[0] for value in values.elements())
        if twice := [value for value, count in values.items() if count > 1]:
            raise Failure(f"{self.topic} has {twice[:5]} twice")
        if parts := {run: count for run, count in runs.items() if count != RUN_RECORDS}:
            raise Failure(f"{self.topic} has only a part of a run of {RUN_RECORDS} records: {parts}")
        if lost := (acknowledged | self.must_stay) - set(runs):
            raise Failure(f"{self.topic} has lost the whole runs {sorted(lost)[:5]}")
        self.must_stay = set(runs)
        self.tried[self.UNIT] += len(acknowledged)
        return log


class Conditions(WholeRuns):
    UNIT = "appends at an expected offset"

    def prepare(self):
        super().prepare()
        self.topic = self.create_topic("kept", 1, "segment.bytes=4K")
        self.end = 0

    def start(self):
        self.start_writer("a", f"--expect-offset $(({self.end} + n * {RUN_RECORDS}))")

    def verify(self):
        self.end = len(self.verify_runs())


class Transactions(WholeRuns):
    UNIT = "transactions acknowledged"

    def prepare(self):
        super().prepare()
        self.topic = self.create_topic("kept", 2, "segment.bytes=4K")
        self.output = self.create_topic("copied", 2, "segment.bytes=4K")

    def start(self):
        self.output_size = self.size_of_output()
        for name in ("a", "b"):
            self.start_writer(name, "--atomic")
        worker = ["klog-group", "run", self.topic, "g", "-f", "--batch", "20", "--output", self.output]
        self.run_beside("worker", *worker, "--", "cat")
        if self.random.random() < 0.5:
            self.repeat_beside("compact", "klog-compact", self.data, "--roll")

    def size_of_output(self):
        return sum(path.stat().st_size for path in self.data.glob("copied-*/*.log"))

    def has_got_on(self):
        return super().has_got_on() and self.size_of_output() > self.output_size

    def verify(self):
        log = self.verify_runs()
        self.verify_output(log)
        # The markers must say what the readers have found out without them.
        if self.random.random() < 0.5:
            self.processes.run("klog-retain", self.data)
            self.processes.run("sync", "--file-system", self.data)
            if self.read(self.topic) != log:
                raise Failure(f"the markers have changed what {self.topic} shows")
            self.verify_output(log)

    def verify_output(self, log):
        copied = Counter(value for _, _, value in self.read(self.output))
        has_commits = "g" in self.output_of("klog-group", "list", self.topic)
        rows = self.output_of("klog-group", "export", self.topic, "g") if has_commits else []
        committed = {int(partition): int(offset) for _, partition, offset in (row.split(",") for row in rows)}
        handled = Counter(value for partition, offset, value in log if offset < committed.get(partition, 0))
        if copied != handled:
            raise Failure(
                f"the worker's output does not match its offsets {committed}: "
                f"it lacks {list(handled - copied)[:5]}, and has {list(copied - handled)[:5]} too many"
            )
