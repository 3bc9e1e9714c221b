"""What the clients of one topic did and saw, and what was left in the end."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

# For klog-read and kcat alike.
RECORD_FORMAT = r"%p\t%o\t%k\t%S\t%s\n"


class Record(NamedTuple):
    """No two that are written have both the same key and the same value."""

    key: str
    value: str | None  # None deletes the key.

    def __str__(self):
        return f"{self.key}={'(deleted)' if self.value is None else self.value[:24]}"

    def as_line(self):
        """For klog-append -K : -Z."""
        return f"{self.key}:{self.value or ''}\n"


class Place(NamedTuple):
    partition: int
    offset: int

    def __str__(self):
        return f"{self.partition}@{self.offset}"


@dataclass
class Write:
    record: Record
    place: Place | None  # Where it was acknowledged. Without that it may be stored or not.
    sent_at: float = 0
    waited: float = 0  # For its answer: at least so many seconds.


@dataclass
class Reading:
    """What one process has read, in its order."""

    name: str
    seen: list[tuple[Place, Record]]
    group: str | None = None


@dataclass
class History:
    topic: str
    is_compacted: bool = False
    expired_before: float | None = None  # Retention may have deleted what was sent before this time.
    purged_before: float = math.inf  # Compaction may have dropped a tombstone that was sent before this time.
    # Retention may have deleted these before their producer could send them again.
    may_repeat: set[Record] = field(default_factory=set)
    producers: dict[str, list[Write]] = field(default_factory=dict)  # A key has only one producer.
    readings: list[Reading] = field(default_factory=list)
    # Whole partitions as they were in the end: for each of `partitions`, what one source holds.
    final_logs: list[tuple[set[int], Reading]] = field(default_factory=list)


def parse_records(lines):
    fields = (line.split("\t", 4) for line in lines)
    return [
        (Place(int(partition), int(offset)), Record(key, None if size == "-1" else value))
        for partition, offset, key, size, value in fields
    ]


def parse_places(lines):
    """The lines of klog-append --print-offsets. An empty one stands for a record that has failed."""
    return [Place(*map(int, line.split("\t"))) if line else None for line in lines]
