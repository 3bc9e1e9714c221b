"""Creates, fills, alters and deletes topics. A change that is cut has happened wholly or not at all."""

import json
import shlex
from typing import NamedTuple

from torture.power.workload import Workload
from torture.trial import Failure


class Shape(NamedTuple):
    partitions: int
    retention_ms: int
    records: int


class Topics(Workload):
    def prepare(self):
        self.create_topic("anchor", 1, "retention.ms=1")
        self.states = [{"anchor": Shape(1, 1, 0)}]

    def choose_step(self, before):
        """A command, and the topics after it."""
        name = self.random.choice(["a", "b", "c"])
        path = shlex.quote(str(self.data / name))
        retention = self.random.randrange(10**8, 10**9)
        options = f"-c retention.ms={retention} --partitions"
        old, dice = before.get(name), self.random.random()
        if old is None:
            command, new = f"klog-topic create {path} {options} 2", Shape(2, retention, 0)
        elif dice < 0.4:
            command, new = f"echo record | klog-append {path}", old._replace(records=old.records + 1)
        elif dice < 0.7:
            new = Shape(old.partitions + 1, retention, old.records)
            command = f"klog-topic alter {path} {options} {new.partitions}"
        else:
            command, new = f"klog-topic delete {path}", None
        return command, {key: shape for key, shape in (before | {name: new}).items() if shape}

    def start(self):
        script = ["set -e"]
        for _ in range(300):
            command, after = self.choose_step(self.states[-1])
            script += [command, "echo"]
            self.states.append(after)
        self.note_file("script").write_text("\n".join([*script, "sleep infinity\n"]))
        self.run_beside("steps", "sh", self.note_file("script"))

    def has_got_on(self):
        return self.printed("steps")

    def observe(self):
        topics = {}
        for row in map(json.loads, self.output_of("klog-topic", "describe", self.data, "--json")):
            partitions, _, records = topics.get(row["topic"], Shape(0, 0, 0))
            topics[row["topic"]] = Shape(
                partitions + 1, int(row["settings"]["retention.ms"]), records + row["end"]
            )
        return topics

    def verify(self):
        done = len(self.printed("steps")) if len(self.states) > 1 else 0
        found = self.observe()
        if found not in self.states[done : done + 2]:
            raise Failure(
                f"after {done} steps the topics are {found}, and not one of {self.states[done : done + 2]}"
            )
        self.tried["changes to topics"] += done
        self.states = [found]
