"""Usage: differential.py URL SEED.

Sends a seeded sequence of operations, wrong ones too, and prints each result.
Two servers that behave alike print the same.
"""

import random
import sys

from client import Client, decode, make_batch, patched, wait_until
from kafka.protocol import admin, commit

TOPICS = {
    "plain": {"retention.ms": "-1"},
    "compacted": {"cleanup.policy": "compact", "max.message.bytes": "300"},
    "gzipped": {"retention.ms": "-1", "compression.type": "gzip"},
}
START_MS = 1_700_000_000_000


class Operations:
    def __init__(self, url, seed):
        self.client = Client(url)
        self.chance = random.Random(seed)
        self.next_sequence = {}

    def place(self):
        topic = self.chance.choice([*TOPICS, *TOPICS, *TOPICS, "missing"])
        return topic, self.chance.choice([0, 0, 0, 1, 1, 1, 7])

    def batch(self, **options):
        values = [
            bytes([65 + number]) * self.chance.choice([1, 20]) for number in range(self.chance.randint(1, 3))
        ]
        return make_batch(values, **{"time_ms": START_MS + self.chance.randrange(1000)} | options)

    def produce(self):
        topic, partition = self.place()
        batch = self.batch(codec=self.chance.randrange(5))
        return (
            topic,
            partition,
            self.client.produce(topic, batch, partition, acks=self.chance.choice([1, -1])),
        )

    def produce_wrongly(self):
        good = self.batch()
        faults = {
            "bad crc": good[:-2] + b"?\0",
            "two batches": good + good,
            "base offset": patched(good, 0, ">q", 5),
            "false count": patched(good, 57, ">i", 9),
            "control": patched(good, 21, ">h", 0x20),
            "no max timestamp": patched(good, 35, ">q", -1),
            "no key": self.batch(key=None),
            "large": self.batch(key=bytes(400)),
            "bad acks": good,
        }
        topic, fault = self.chance.choice(list(TOPICS)), self.chance.choice(list(faults))
        return topic, fault, self.client.produce(topic, faults[fault], acks=5 if fault == "bad acks" else -1)

    def produce_idempotently(self):
        producer = self.chance.choice([5000, 5001])
        epoch, sequence = self.next_sequence.get(producer, (0, 0))
        known = [(epoch, max(sequence - step, 0)) for step in (1, 4, 9)]
        odd = [(epoch, sequence + 3), (epoch + 1, 0), (epoch + 1, 2), (max(epoch - 1, 0), sequence)]
        sent = self.chance.choice([(epoch, sequence)] * 6 + (known + odd if sequence else []))
        result = self.client.produce(
            "plain", make_batch([b"v"], time_ms=START_MS, producer=(producer, *sent))
        )
        if result[0] == 0:
            self.next_sequence[producer] = max((epoch, sequence), (sent[0], sent[1] + 1))
        return producer, sent, result

    def fetch(self):
        topic, partition = self.place()
        start, epoch = self.chance.choice([-1, 0, 1, 5, 20, 5000]), self.chance.choice([-1, -1, 0, 4])
        max_bytes = self.chance.choice([1, 1 << 20])
        return (
            topic,
            partition,
            start,
            epoch,
            self.client.fetch(topic, start, partition, max_bytes, epoch=epoch),
        )

    def list_offsets(self):
        topic, partition = self.place()
        time_ms = self.chance.choice([-1, -2, 0, START_MS + self.chance.randrange(1100)])
        return topic, partition, time_ms, self.client.offset_at(topic, time_ms, partition)

    def commit(self):
        topic, partition = self.place()
        generation, member = self.chance.choice([(-1, "")] * 4 + [(3, "nobody")])
        offsets = [(topic, [(partition, 0, self.chance.choice(["", "note", "x" * 5000]))])]
        reply = self.client.call(commit.OffsetCommitRequest[3]("g", generation, member, -1, offsets))
        return generation, len(offsets[0][1][0][2]), reply.topics

    def fetch_commit(self):
        topic, partition = self.place()
        return self.client.call(commit.OffsetFetchRequest[3]("g", [(topic, [partition])])).topics

    def administer_wrongly(self):
        client = self.client
        attempts = {
            "exists": lambda: client.create("plain"),
            "bad name": lambda: client.create("a/b"),
            "no partitions": lambda: client.create("new", partitions=0),
            "too many replicas": lambda: client.create("new", replicas=3),
            "unknown setting": lambda: client.create("new", settings={"retension.ms": "1"}),
            "bad value": lambda: client.create("new", settings={"cleanup.policy": "keep"}),
            "metadata": lambda: (client.metadata("missing"), client.metadata("a/b", create=True)),
            "delete": lambda: client.call(admin.DeleteTopicsRequest[3](["missing"], 1000)).topic_error_codes,
            "shrink": lambda: self.grow("plain", 1),
            "grow": lambda: self.grow("missing", 5),
        }
        name = self.chance.choice(list(attempts))
        return name, attempts[name]()

    def produce_flexibly(self):
        topic, partition = self.place()
        sent = [None, -1, 10000, [(topic, [(partition, self.batch())])]]
        topics, _ = self.client.call_flexible(0, 11, "shi[s[iB]]", sent, "[s[ihqqq[is]s]]i")
        return topic, topics[0][1][0][:4]  # Without the log start, which klog may tell late.

    def fetch_flexibly(self):
        topic, partition = self.place()
        start, committed = self.chance.choice([0, 3, 20, 5000]), self.chance.randrange(2)
        asked = [-1, 0, 1, 1 << 20, committed, 0, -1, [(topic, [(partition, -1, start, -1, -1, 1)])], [], ""]
        reply = self.client.call_flexible(1, 12, "iiiibii[s[iiqiqi]][s[i]]s", asked, "ihi[s[ihqqq[qq]iB]]")
        *state, _aborted, _replica, records = reply[3][0][1][0]
        return topic, start, state, decode(records)

    def list_offsets_flexibly(self):
        topic, partition = self.place()
        time_ms, epoch = self.chance.choice([-1, -2, -3, START_MS + 500]), self.chance.choice([-1, -1, 0, 4])
        asked = [-1, 1, [(topic, [(partition, epoch, time_ms)])]]
        return time_ms, epoch, self.client.call_flexible(2, 7, "ib[s[iiq]]", asked, "i[s[ihqqi]]")[1]

    def find_epoch_end(self):
        topic, partition = self.place()
        epochs = self.chance.choice([-1, 0, 4]), self.chance.choice([-1, 0, 4])
        asked = [-1, [(topic, [(partition, *epochs)])]]
        return epochs, self.client.call_flexible(23, 4, "i[s[iii]]", asked, "i[s[hiiq]]")[1]

    def describe_topic(self):
        asked = [[(bytes(16), self.chance.choice([*TOPICS, "missing", "a/b"]))], 0, 0]
        reply = self.client.call_flexible(3, 12, "[us]bb", asked, "i[isis]si[hsub[hiii[i][i][i]]i]")
        error, name, _, is_internal, partitions, _ = reply[4][0]
        return name, error, is_internal, sorted((row[1], row[0], row[3]) for row in partitions)

    def trim(self):
        topic, partition = self.place()
        before = self.chance.choice([-5, 0, 1, 3, 5000])
        asked = [[(topic, [(partition, before)])], 10000]
        return before, self.client.call_flexible(21, 2, "[s[iq]]i", asked, "i[s[iqh]]")[1]

    def act_as_stranger(self):
        group, call = self.chance.choice(["g", "unknown"]), self.client.call_flexible
        join = [group, 1, 1000, "", None, "consumer", [("range", b"")], None]
        sync = [group, 1, "nobody", None, "consumer", "range", []]
        attempts = {
            "heartbeat": lambda: call(12, 4, "siss", [group, 1, "nobody", None], "ih"),
            "sync": lambda: call(14, 5, "sissss[sB]", sync, "ihssB")[1],
            "short session": lambda: call(11, 9, "siisss[sB]s", join, "ihisssbs[ssB]")[1],
            "delete": lambda: call(42, 2, "[s]", [["unknown"]], "i[sh]"),
            "offsets": lambda: call(
                9, 8, "[s[s[i]]]b", [[(group, [("plain", [0, 7])])], 0], "i[s[s[iqish]]h]"
            ),
        }
        name = self.chance.choice(list(attempts))
        return group, name, attempts[name]()

    def grow(self, topic, count):
        return self.client.call(
            admin.CreatePartitionsRequest[1]([(topic, (count, None))], 1000, False)
        ).topic_errors[0][1]

    def prepare(self):
        """Kafka takes a moment to open new partitions, and to load a group's coordinator."""
        for topic, settings in TOPICS.items():
            assert self.client.create(topic, 2, settings) == 0
        wait_until(
            lambda: all(
                self.client.offset_at(topic, -1, number)[0] == 0 for topic in TOPICS for number in (0, 1)
            )
        )
        wait_until(lambda: self.client.call(commit.GroupCoordinatorRequest[0]("g")).error_code == 0)
        first = commit.OffsetCommitRequest[3]("g", -1, "", -1, [("plain", [(0, 0, "")])])
        wait_until(lambda: self.client.call(first).topics[0][1][0][1] == 0)

    def run(self, steps):
        kinds = [self.produce, self.produce_wrongly, self.produce_idempotently, self.fetch, self.list_offsets]
        kinds += [self.commit, self.fetch_commit, self.administer_wrongly, self.act_as_stranger]
        kinds += [self.produce_flexibly, self.fetch_flexibly, self.list_offsets_flexibly]
        kinds += [self.find_epoch_end, self.describe_topic, self.trim]
        self.prepare()
        for _ in range(steps):
            operation = self.chance.choice(kinds)
            print(operation.__name__, operation())


if __name__ == "__main__":
    Operations(sys.argv[1], int(sys.argv[2])).run(1000)
