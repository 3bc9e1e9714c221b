"""Gives the checker histories with one thing wrong in each. tests-bats/torture.bats runs it."""

import unittest

from torture.checker import expect_no_anomalies, find_anomalies
from torture.history import History, Place, Reading, Record, Write, parse_places, parse_records
from torture.trial import Failure


def entries(text):
    """Of words such as 3:a=1, a record at offset 3; 4:a=, a deletion; and ?:a=2, one without an answer."""
    for word in text.split():
        offset, key, value = word.replace("=", ":").split(":")
        yield None if offset == "?" else Place(0, int(offset)), Record(key, value or None)


def history_of(written, *logs, read=(), group=None, **topic):
    history = History("t", **topic)
    history.producers["producer"] = [
        Write(record, place, sent_at=number) for number, (place, record) in enumerate(entries(written))
    ]
    history.readings = [Reading("reader", list(entries(text)), group) for text in read]
    history.final_logs = [({0}, Reading("replica", list(entries(text)))) for text in logs]
    return history


ABC = "0:a=1 1:b=1 2:c=1"


class Checker(unittest.TestCase):
    def assert_finds(self, kinds, *arguments, **options):
        found = {kind for kind, _ in find_anomalies(history_of(*arguments, **options))}
        self.assertEqual(found, set(kinds))

    def test_a_good_history_passes(self):
        self.assert_finds([], ABC, ABC, ABC, read=[ABC, "1:b=1 2:c=1", ""])

    def test_a_record_without_an_answer_may_be_stored_or_not(self):
        self.assert_finds([], "0:a=1 ?:b=1", "0:a=1")
        self.assert_finds([], "0:a=1 ?:b=1", "0:a=1 1:b=1")

    def test_lost(self):
        self.assert_finds(["lost"], ABC, "0:a=1 1:b=1")
        self.assert_finds(["lost"], ABC, "1:b=1 2:c=1")
        self.assert_finds(["lost"], ABC, "")
        self.assert_finds(["lost", "gap"], ABC, ABC, "0:a=1 2:c=1")

    def test_a_log_answers_only_for_its_partitions(self):
        history = history_of(ABC, ABC)
        history.final_logs.append(({1}, Reading("another replica", [])))
        self.assertEqual(find_anomalies(history), [])

    def test_repeated(self):
        self.assert_finds(["repeated"], "1:a=1", "0:a=1 1:a=1")
        self.assert_finds(["repeated"], "?:a=1", "0:a=1 1:a=1")

    def test_a_retry_after_retention_may_repeat(self):
        written, read, late = "2:a=1 3:b=1", ["0:a=1 1:b=1"], {Record("a", "1"), Record("b", "1")}
        self.assert_finds(["repeated"], written, written, read=read, expired_before=2)
        self.assert_finds([], written, written, read=read, expired_before=2, may_repeat=late)

    def test_reordered(self):
        self.assert_finds(["reordered"], "1:a=1 0:b=1", "0:b=1 1:a=1")
        self.assert_finds(["reordered"], "?:a=1 0:b=1", "0:b=1 1:a=1")

    def test_two_values_at_one_offset(self):
        self.assert_finds(["two values at one offset"], "0:a=1 ?:b=1", "0:a=1", read=["0:b=1"])
        self.assert_finds(["two values at one offset", "lost"], "0:a=1 0:b=1", "0:b=1")

    def test_a_read_that_is_undone(self):
        self.assert_finds(["read and undone"], "0:a=1 ?:b=1", "0:a=1", read=["0:a=1 1:b=1"])

    def test_a_record_that_nobody_wrote(self):
        self.assert_finds(["never written"], "0:a=1", "0:a=1 1:z=9")

    def test_a_reader_neither_goes_back_nor_jumps(self):
        self.assert_finds(["read out of order"], ABC, ABC, read=["0:a=1 1:b=1 1:b=1 2:c=1"])
        self.assert_finds(["gap"], ABC, ABC, read=["0:a=1 2:c=1"])

    def test_a_group_may_repeat_but_not_skip(self):
        self.assert_finds([], ABC, ABC, read=["0:a=1 1:b=1 0:a=1", "2:c=1"], group="g")
        self.assert_finds(["skipped by a group"], ABC, ABC, read=["0:a=1", "2:c=1"], group="g")

    def test_replicas_that_differ(self):
        self.assert_finds(["replicas differ", "read and undone"], "0:a=1 ?:b=1", "0:a=1", "0:a=1 1:b=1")

    def test_retention_takes_only_what_is_old_and_from_the_front(self):
        self.assert_finds([], ABC, "2:c=1", "1:b=1 2:c=1", expired_before=2)
        self.assert_finds([], ABC, "", expired_before=3)
        self.assert_finds(["lost"], ABC, "2:c=1", expired_before=1)
        self.assert_finds(["lost"], ABC, "0:a=1 2:c=1", expired_before=3)

    def test_compaction_takes_only_what_is_replaced_or_deleted(self):
        written = "0:a=1 1:b=1 2:a=2 3:b= 4:c=1"
        self.assert_finds([], written, written, "2:a=2 3:b= 4:c=1", "2:a=2 4:c=1", is_compacted=True)
        self.assert_finds(["lost"], written, "0:a=1 4:c=1", is_compacted=True)

    def test_a_tombstone_stays_until_its_horizon(self):
        written = "0:a=1 1:a= 2:b=1"
        self.assert_finds([], written, "2:b=1", is_compacted=True, purged_before=2)
        self.assert_finds(["tombstone dropped early"], written, "2:b=1", is_compacted=True, purged_before=1)

    def test_a_revived_key(self):
        self.assert_finds(["revived key"], "0:a=1 1:a= 2:b=1", "2:b=1", "0:a=1 2:b=1", is_compacted=True)

    def test_a_deletion_without_an_answer_takes_all_values_or_none(self):
        written = "0:a=1 1:a=2 ?:a= 3:b=1"
        self.assert_finds([], written, "3:b=1", is_compacted=True)
        self.assert_finds([], written, "1:a=2 3:b=1", is_compacted=True)
        self.assert_finds(["revived key"], written, "0:a=1 3:b=1", is_compacted=True)

    def test_a_failure_names_the_kind_and_the_record(self):
        with self.assertRaisesRegex(Failure, r"lost \(1\): replica lacks c=1 at 0@2"):
            expect_no_anomalies(history_of(ABC, "0:a=1 1:b=1"))

    def test_what_the_clients_print_is_parsed(self):
        self.assertEqual(parse_records(["0\t3\ta\t1\tx", "0\t4\ta\t-1\t"]), list(entries("3:a=x 4:a=")))
        self.assertEqual(parse_places(["1\t7", ""]), [Place(1, 7), None])
