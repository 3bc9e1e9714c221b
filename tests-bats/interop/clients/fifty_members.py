"""Usage: fifty_members.py BROKER.

Fifty members of the consumer protocol read the 100 partitions of the topic `wide`. One more joins, and the
member that must give it a partition takes its time. All others must read on meanwhile, and lose nothing.
"""

import sys
import threading
import time

from confluent_kafka import Consumer, Producer

BROKER = sys.argv[1]
is_slow, is_revoking, may_revoke, is_over = (threading.Event() for _ in range(4))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


class Member(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.owned, self.values, self.changes = set(), set(), 0
        self.start()

    def assigned(self, _consumer, partitions):
        self.owned |= {one.partition for one in partitions}
        self.changes += len(partitions)

    def revoked(self, _consumer, partitions):
        self.owned -= {one.partition for one in partitions}
        self.changes += len(partitions)
        if is_slow.is_set():
            is_revoking.set()
            may_revoke.wait()

    def run(self):
        settings = {"group.id": "fifty", "group.protocol": "consumer", "auto.offset.reset": "earliest"}
        consumer = Consumer({"bootstrap.servers": BROKER} | settings)
        consumer.subscribe(["wide"], on_assign=self.assigned, on_revoke=self.revoked)
        while not is_over.is_set():
            if (record := consumer.poll(0.2)) is not None and not record.error():
                self.values.add(record.value())
        consumer.close()


def all_read_a_record(readers, value):
    for partition in range(100):
        producer.produce("wide", value, partition=partition)
    assert producer.flush(60) == 0
    wait_until(lambda: all(value in member.values for member in readers))


producer = Producer({"bootstrap.servers": BROKER})
members = [Member() for _ in range(50)]
wait_until(lambda: all(len(member.owned) == 2 for member in members))
all_read_a_record(members, b"before")
changes = [member.changes for member in members]

is_slow.set()
newcomer = Member()
wait_until(is_revoking.is_set)
keeping = [member for member in members if len(member.owned) == 2]
all_read_a_record(keeping, b"meanwhile")
assert not newcomer.owned, "a partition had two owners"
may_revoke.set()
wait_until(lambda: b"meanwhile" in newcomer.values)

undisturbed = sum(member.changes == count for member, count in zip(members, changes, strict=True))
print(len(keeping), "read on,", undisturbed, "were undisturbed, and the newcomer has", len(newcomer.owned))
is_over.set()
for member in [*members, newcomer]:
    member.join()
