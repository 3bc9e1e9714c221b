"""Finds the broken promises in a topic's history. Each is a kind and a sentence."""

from collections import defaultdict
from itertools import pairwise

from torture.history import Place
from torture.trial import Failure


def find_anomalies(history):
    checks = (conflicts, strangers, reordered_writes, disordered_reads, skips, losses, differing_replicas)
    return [anomaly for check in checks for anomaly in check(history)]


def expect_no_anomalies(history):
    by_kind = defaultdict(list)
    for kind, text in find_anomalies(history):
        by_kind[kind].append(text)
    if by_kind:
        lines = [f"{kind} ({len(texts)}): {'; '.join(texts[:3])}" for kind, texts in by_kind.items()]
        raise Failure(f"in the topic {history.topic}:\n  " + "\n  ".join(lines))


def all_readings(history):
    return history.readings + [reading for _, reading in history.final_logs]


def acknowledged(history):
    for name, writes in history.producers.items():
        yield from ((name, write.place, write.record) for write in writes if write.place)


def sightings(history):
    """Each time that somebody was told of a record at a place: who, the place and the record."""
    yield from acknowledged(history)
    for reading in all_readings(history):
        yield from ((reading.name, place, record) for place, record in reading.seen)


def writes_by_record(history):
    return {write.record: write for writes in history.producers.values() for write in writes}


def by_partition(places):
    offsets = defaultdict(list)
    for place in places:
        offsets[place.partition].append(place.offset)
    return offsets


def conflicts(history):
    record_at, place_of = {}, {}
    for who, place, record in sightings(history):
        witness, first = record_at.setdefault(place, (who, record))
        if first != record:
            yield "two values at one offset", f"{place} is {first} for {witness}, and {record} for {who}"
        witness, first = place_of.setdefault(record, (who, place))
        if first != place and record not in history.may_repeat:
            yield "repeated", f"{record} is at {first} for {witness}, and at {place} for {who}"


def strangers(history):
    written = writes_by_record(history)
    for who, place, record in sightings(history):
        if record not in written:
            yield "never written", f"{who} has {record} at {place}"


def reordered_writes(history):
    place_of = {record: place for _, place, record in sightings(history) if record not in history.may_repeat}
    for name, writes in history.producers.items():
        places = [place_of[write.record] for write in writes if write.record in place_of]
        for partition, offsets in by_partition(places).items():
            for earlier, later in pairwise(offsets):
                if later < earlier:
                    yield "reordered", f"{name} sent {Place(partition, earlier)} before offset {later}"


def is_lossless(history):
    return not history.is_compacted and history.expired_before is None


def disordered_reads(history):
    """A group's member goes back and forth as it gets and loses partitions. Nobody else may."""
    for reading in all_readings(history):
        if reading.group:
            continue
        for partition, offsets in by_partition(place for place, _ in reading.seen).items():
            for earlier, later in pairwise(offsets):
                step = f"{reading.name} went from {Place(partition, earlier)} to {later}"
                if later <= earlier:
                    yield "read out of order", step
                elif later > earlier + 1 and is_lossless(history):
                    yield "gap", step


def skips(history):
    """Groups have read to the end when a history is checked."""
    read_by = defaultdict(set)
    for reading in history.readings:
        if reading.group:
            read_by[reading.group].update(place for place, _ in reading.seen)
    everything = {place for _, place, _ in sightings(history)}
    for group, places in read_by.items():
        for place in sorted(everything - places):
            yield "skipped by a group", f"{group} never got {place}"


class Expectations:
    """What a final log must hold: all that anybody was told of, except what maintenance may have taken."""

    def __init__(self, history):
        self.history = history
        self.written = writes_by_record(history)
        self.promised = {place for _, place, _ in acknowledged(history)}
        self.known = {place: record for _, place, record in reversed(list(sightings(history)))}
        self.newest = {record.key: place for place, record in sorted(self.known.items())}
        # A deletion that was never answered may have been stored and compacted away, with nobody seeing it.
        self.perhaps_deleted = {
            record.key for record, write in self.written.items() if record.value is None and not write.place
        }

    def absences(self, partitions, log):
        held = dict(log.seen)
        starts = {number: min(offsets) for number, offsets in by_partition(held).items()}
        for place, record in sorted(self.known.items()):
            if place.partition not in partitions or held.get(place) == record or record not in self.written:
                continue
            is_at_front = place.offset < starts.get(place.partition, place.offset + 1)
            if not (is_at_front and self.may_have_expired(record)):
                yield place, record

    def may_have_expired(self, record):
        limit = self.history.expired_before
        return limit is not None and self.written[record].sent_at < limit

    def judge_absence(self, place, record, held_keys):
        """The kind of anomaly, or None."""
        if self.history.is_compacted:
            if place != self.newest[record.key]:
                return None
            if record.value is None or record.key in self.perhaps_deleted:
                if record.key in held_keys:
                    return "revived key"
                is_young = record.value is None and self.written[record].sent_at >= self.history.purged_before
                return "tombstone dropped early" if is_young else None
        return "lost" if place in self.promised else "read and undone"


def losses(history):
    expectations = Expectations(history)
    for partitions, log in history.final_logs:
        held_keys = {record.key for _, record in log.seen}
        for place, record in expectations.absences(partitions, log):
            if kind := expectations.judge_absence(place, record, held_keys):
                yield kind, f"{log.name} lacks {record} at {place}"


def differing_replicas(history):
    """Each replica compacts and deletes by itself, but all end alike."""
    ends = {}
    for partitions, log in history.final_logs:
        offsets = by_partition(place for place, _ in log.seen)
        for partition in partitions:
            last = max(offsets[partition], default=None)
            witness, first = ends.setdefault(partition, (log.name, last))
            if first != last:
                yield (
                    "replicas differ",
                    f"{partition} ends at {first} on {witness}, and at {last} on {log.name}",
                )
