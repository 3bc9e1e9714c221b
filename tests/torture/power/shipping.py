"""Ships a log file that grows and is rotated on the same disk, and whose writer never syncs."""

import contextlib
import datetime
import itertools
import re

from torture.power.workload import Workload
from torture.trial import Failure


class Shipping(Workload):
    def prepare(self):
        self.topic = self.create_topic("kept", 1, "segment.bytes=8K")
        self.file = self.data.with_name("app") / "app.log"
        self.file.parent.mkdir()
        self.file.write_text("first\n")
        self.numbers = itertools.count()
        self.days = (datetime.date(2020, 1, 1) + datetime.timedelta(days) for days in itertools.count())
        self.ship = ["klog-append", self.topic, "--source", "app", self.file]
        self.processes.run(*self.ship)
        self.shipped = 1

    def feed(self, count):
        numbers = list(itertools.islice(self.numbers, count))
        with contextlib.suppress(OSError):  # The disk may be full.
            if any(number % 150 == 149 for number in numbers):
                self.file.rename(f"{self.file}-{next(self.days):%Y%m%d}")
            with open(self.file, "a") as file:
                file.writelines(f"line {number} {'x' * (number % 90)}\n" for number in numbers)

    def size_of_log(self):
        return sum(path.stat().st_size for path in self.data.glob("kept-0/*.log"))

    def start(self):
        self.size_at_start = self.size_of_log()
        self.fed = [self]  # The feeder makes the file grow, by feed().
        self.run_beside("append", *self.ship, "-f", "--linger", "1ms")

    def has_got_on(self):
        return self.size_of_log() > self.size_at_start

    def verify(self):
        lines = []
        self.file.touch()
        for path in [*sorted(self.file.parent.glob("app.log-*")), self.file]:
            text = path.read_text()
            if text and not text.endswith("\n"):
                text += "the end\n"
                with open(path, "a") as file:
                    file.write("the end\n")
            # The zeros that a power cut has left are no input, and end the line that they have cut short.
            lines += re.sub(r"\x00{16,}", "\n", re.sub(r"(?m)^\x00{4,}", "", text)).splitlines()
        self.processes.run(*self.ship)
        stored = self.output_of("klog-read", self.topic)
        for number, (line, record) in enumerate(itertools.zip_longest(lines, stored)):
            if line != record:
                raise Failure(f"line {number} of the shipped files is {line!r}, but its record is {record!r}")
        self.tried["lines shipped"] += len(lines) - self.shipped
        self.shipped = len(lines)
