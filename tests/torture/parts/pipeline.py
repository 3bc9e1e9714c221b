"""Three stages of klog-group run --output, killed at random: on a path, on a URL, and across both."""

import itertools
import time
from collections import Counter
from dataclasses import dataclass
from random import Random

from torture.rig.processes import Processes, wait_until, whole_lines
from torture.trial import Failure

UNIT = "SIGKILLs in each place"
SHORT = 15
SHARE = 1

URL = "ipc://server.socket"
# Where the input, the two topics between the stages, the result and the dead letter lie.
LAYOUTS = {
    "on a path": ["path"] * 5,
    "on a URL": [URL] * 5,
    "across two": ["one", URL, "two", "three", "one"],
}
RECORDS_PER_KILL = 4
KEYS = 7
# A killed member holds up its group until its session ends.
CLIENT = ["-X", "session.timeout.ms=400", "-X", "heartbeat.interval.ms=50"]
# It notes what it is given in the file $1, and adds its stage's letter. Stage b fails on 13, 113 and so on.
COMMAND = 'tee -a "$1" | awk -v stage="$2" \'stage == "b" && /13a$/ { exit 3 } { print $0 stage }\''


@dataclass
class Member:
    name: str
    command: list
    process: object = None
    noted_bytes: int = 0
    kill_at: float = 0
    has_worked: bool = False


class Pipeline:
    def __init__(self, trial, processes, name, random):
        self.trial, self.processes, self.name, self.random = trial, processes, name, random
        self.prefix = name.split()[-1].lower()
        topics = ["input", "first", "second", "result", "failed"]
        self.topics = [f"{place}/{self.prefix}.{t}" for place, t in zip(LAYOUTS[name], topics, strict=True)]
        self.fed = 0
        for topic in self.topics:
            processes.run("klog-topic", "create", topic, "--partitions", 3)
        parallel = ["-j", 3, "--batch", 2, "--dead-letter", self.topics[4]]
        self.members = [
            self.member("a", 0, ["--batch", 3]),
            self.member("b1", 1, parallel),
            self.member("b2", 1, parallel),
            self.member("c", 2, []),
        ]

    def member(self, name, stage, options):
        source, output = self.topics[stage : stage + 2]
        name, letter = f"{self.prefix}.{name}", name[0]
        (self.trial.work / name).touch()
        words = ["klog-group", "run", source, f"{self.prefix}.{letter}", "-f", *CLIENT, *options, "-K", ":"]
        words += ["--output", output, "--output-key-delimiter", ":"]
        return Member(name, [*words, "--", "sh", "-c", COMMAND, "sh", name, letter])

    def feed(self):
        numbers = range(self.fed, self.fed + RECORDS_PER_KILL)
        text = "".join(f"k{number % KEYS}:{number}\n" for number in numbers)
        self.processes.run("klog-append", self.topics[0], "-K", ":", text=text)
        self.fed = numbers.stop

    def noted_bytes(self, member):
        return (self.trial.work / member.name).stat().st_size

    def start(self, member):
        member.noted_bytes, member.has_worked = self.noted_bytes(member), False
        member.process = self.processes.start(member.name, *member.command)
        # A few die as they start. The others die soon after a run has begun, or else after some time.
        lifetime = self.random.uniform(0, 0.05) if self.random.random() < 0.1 else 2
        member.kill_at = time.monotonic() + lifetime

    def await_victim(self):
        while True:
            for member in self.members:
                if not member.has_worked and self.noted_bytes(member) > member.noted_bytes:
                    member.has_worked = True
                    longest = self.random.choice([0.01, 0.03, 0.15])
                    member.kill_at = time.monotonic() + self.random.uniform(0, longest)
            victim = min(self.members, key=lambda member: member.kill_at)
            if victim.kill_at <= time.monotonic():
                return victim
            time.sleep(0.001)

    def torment(self, goes_on):
        seen = self.trial.work / f"{self.prefix}.seen"
        self.processes.start("follower", "klog-read", self.topics[3], "-f", "-K", ":", output=seen)
        for member in self.members:
            self.start(member)
        for _ in itertools.takewhile(goes_on, itertools.count()):
            self.feed()
            victim = self.await_victim()
            self.processes.expect_none_has_died()
            victim.process.end()
            self.trial.tried[f"SIGKILLs {self.name}"] += 1
            self.start(victim)
        self.feed()
        self.verify(seen)

    def has_caught_up(self):
        self.processes.expect_none_has_died()
        return all(
            self.processes.run(
                "klog-group", "describe", topic, f"{self.prefix}.{letter}", "--max-lag", 0, may_exit=None
            ).returncode
            == 0
            for topic, letter in zip(self.topics, "abc", strict=False)
        )

    def await_the_end(self):
        """The backlog grows with the kills, so only a pipeline that stands still runs out of time."""

        def progress():
            return sum(map(self.noted_bytes, self.members))

        while not self.has_caught_up():
            before = progress()
            wait_until(
                lambda before=before: progress() > before or self.has_caught_up(),
                f"the pipeline {self.name} to catch up",
            )
            time.sleep(0.1)

    def verify(self, seen):
        self.await_the_end()
        good = [number for number in range(self.fed) if number % 100 != 13]
        bad = [number for number in range(self.fed) if number % 100 == 13]
        wait_until(lambda: len(whole_lines(seen)) >= len(good), "the follower to get the whole result")
        self.expect("the follower", whole_lines(seen), good, "abc")
        for topic, numbers, letters in [
            (self.topics[1], range(self.fed), "a"),
            (self.topics[2], good, "ab"),
            (self.topics[3], good, "abc"),
            (self.topics[4], bad, "a"),
        ]:
            lines = self.processes.run("klog-read", topic, "-K", ":").stdout.splitlines()
            self.expect(topic, lines, numbers, letters)
        given = sum(len(whole_lines(self.trial.work / member.name)) for member in self.members)
        self.trial.tried["records"] += self.fed
        self.trial.tried["records that a command got again"] += given - 2 * self.fed - len(good)

    def expect(self, where, lines, numbers, letters):
        expected = [f"k{number % KEYS}:{number}{letters}" for number in numbers]
        if extra := Counter(lines) - Counter(expected):
            raise Failure(f"{self.name}, {where} has these too often: {sorted(extra)[:10]}")
        if missing := Counter(expected) - Counter(lines):
            raise Failure(f"{self.name}, {where} lacks these: {sorted(missing)[:10]}")

        def by_key(records):
            return sorted(records, key=lambda line: line.split(":")[0])

        if by_key(lines) != by_key(expected):
            raise Failure(f"{self.name}, {where} has the records of a key out of order")


def start_server(trial, processes):
    ready = trial.work / "ready"
    ready.unlink(missing_ok=True)
    settings = ["-c", "group.min.session.timeout.ms=100"]
    processes.start("server", "klog-serve", "served", "--listen", URL, "--ready-file", ready, *settings)
    wait_until(lambda: processes.expect_none_has_died() or ready.exists(), "klog-serve to start")


def run(trial):
    for turn, name in enumerate(LAYOUTS, 1):

        def goes_on(kills, turn=turn):
            if trial.count is not None:
                return kills < trial.count
            return kills == 0 or trial.elapsed() < trial.seconds * turn / len(LAYOUTS)

        with Processes(trial) as processes:
            if URL in LAYOUTS[name]:
                start_server(trial, processes)
            Pipeline(trial, processes, name, Random(f"{trial.seed} {name}")).torment(goes_on)
