"""Transactional producers that are driven request by request. Usage: SCENARIO URL [ARGUMENT...]

Their transactional id is `job`, and they write to the topic t. A scenario prints its result.
"""

import sys

from client import Client, expect, make_batch, patched, wait_until

PRODUCE, OFFSET_FETCH, FIND_COORDINATOR, INIT_PRODUCER_ID = 0, 9, 10, 22
ADD_PARTITIONS, ADD_OFFSETS, END_TXN, TXN_OFFSET_COMMIT, DESCRIBE, LIST = 24, 25, 26, 28, 65, 66
ATTRIBUTES_AT, TRANSACTIONAL = 21, 0x10
RETRIABLE = (6, 14, 15, 16, 19, 51)


def patiently(attempt):
    """Repeats `attempt` while its first value is an error that clients retry."""
    results = []
    wait_until(lambda: results.append(attempt()) or results[-1][0] not in RETRIABLE)
    return results[-1]


def find(url, key, key_type):
    """The coordinator's id, and a connection to it."""

    def attempt():
        answer = Client(url).call_flexible(FIND_COORDINATOR, 3, "sb", [key, key_type], "ihsisi")
        try:
            return answer[1], answer[3], answer[1] == 0 and Client(f"kafka://{answer[4]}:{answer[5]}")
        except ConnectionRefusedError:
            return (15,)

    return patiently(attempt)[1:]


class Producer:
    def __init__(self, url, producer=(-1, -1)):
        self.url, self.producer = url, tuple(map(int, producer))
        self.sequence = 0
        self.reconnect()

    def reconnect(self):
        self.broker, self.coordinator = find(self.url, "job", 1)

    def ask(self, key, version, request, values, response, error_of=lambda answer: answer[1]):
        def attempt():
            answer = self.coordinator.call_flexible(key, version, request, ["job", *values], response)
            if error_of(answer) == 16:
                self.reconnect()
            return error_of(answer), answer

        return patiently(attempt)

    def init(self, timeout_ms=600_000, version=4):
        error, answer = self.ask(INIT_PRODUCER_ID, version, "siqh", [timeout_ms, *self.producer], "ihqh")
        if error == 0:
            self.producer, self.sequence = tuple(answer[2:]), 0
        return error

    def add(self, *topics):
        """The error of each topic's partition 0."""
        values = [*self.producer, [[topic, [0]] for topic in topics]]
        _, answer = self.ask(
            ADD_PARTITIONS, 3, "sqh[s[i]]", values, "i[s[ih]]", lambda answer: answer[1][0][1][0][1]
        )
        return [partitions[0][1] for _, partitions in answer[1]]

    def produce(self, value, version=12):
        """To t-0, which the URL must lead."""
        batch = make_batch([value.encode()], producer=(*self.producer, self.sequence))
        values = ["job", -1, 30_000, [["t", [[0, patched(batch, ATTRIBUTES_AT, ">h", TRANSACTIONAL)]]]]]

        def attempt():
            leader = Client(self.url)
            answer = leader.call_flexible(PRODUCE, version, "shi[s[iB]]", values, "[s[ihqqq[is]s]]i")
            return answer[0][0][1][0][1:]

        error = patiently(attempt)[0]
        self.sequence += error == 0
        return error

    def commit_offset(self, offset, version=5):
        values = ["job", "g", *self.producer, -1, "", None, [["t", [[0, offset, -1, None]]]]]

        def attempt():
            _, group = find(self.url, "g", 0)
            answer = group.call_flexible(TXN_OFFSET_COMMIT, version, "ssqhiss[s[iqis]]", values, "i[s[ih]]")
            return answer[1][0][1][0][1:]

        return patiently(attempt)[0]

    def end(self, commits, version=5):
        response = "ihqh" if version >= 5 else "ih"
        error, answer = self.ask(END_TXN, version, "sqhb", [*self.producer, commits], response)
        if error == 0 and version >= 5:
            self.producer, self.sequence = tuple(answer[2:]), 0
        return error


def stable_offset(url, requires_stable=True):
    """The error and the offset of the group g in t-0."""

    def attempt():
        values = ["g", [["t", [0]]], requires_stable]
        answer = find(url, "g", 0)[1].call_flexible(OFFSET_FETCH, 7, "s[s[i]]b", values, "i[s[iqish]]h")
        return answer[2] or answer[1][0][1][0][4], answer[1][0][1][0][1]

    return patiently(attempt)


def older_protocol(url):
    job = Producer(url)
    expect(job.init(), 0)
    expect(job.add("t", "missing", "__consumer_offsets"), [55, 3, 29])
    expect(job.produce("unadded", version=11), 120)
    expect(job.commit_offset(1, version=3), 48)
    expect(job.commit_offset(1, version=4), 120)
    expect(job.add("t"), [0])
    expect(job.produce("first", version=11), 0)
    expect(job.ask(ADD_OFFSETS, 3, "sqhs", [*job.producer, "g"], "ih")[0], 0)
    expect(job.commit_offset(1, version=4), 0)
    expect(stable_offset(url), (88, -1))
    expect(stable_offset(url, requires_stable=False), (0, -1))

    # The commit is held up on its connection, and is sent again on another.
    held_up = job.coordinator
    job.reconnect()
    expect(job.end(commits=True, version=4), 0)
    expect(job.add("t"), [0])
    expect(stable_offset(url), (0, 1))
    expect(job.produce("second", version=11), 0)
    held_up.send_bytes(END_TXN, 0, b"\0\3job" + job.producer[0].to_bytes(8, "big") + b"\0\0\1")
    expect(held_up.receive_bytes(), None)
    expect(job.end(commits=False, version=4), 0)

    expect(Producer(url).init(), 0)
    expect(job.init(version=3), 47)
    expect(job.init(version=4), 90)
    expect(job.commit_offset(2, version=4), 47)
    return "passed"


def lists(url):
    job = Producer(url)
    expect(job.init(), 0)
    expect(job.produce("open"), 0)

    def listed(states=(), producers=(), longer_than=-1):
        values = [states, producers, longer_than]
        return job.coordinator.call_flexible(LIST, 1, "[s][q]q", values, "ih[s][sqs]")[1:]

    found = [["job", job.producer[0], "Ongoing"]]
    expect(listed(), [0, [], found])
    expect(listed(["Ongoing", "Lost"], [job.producer[0]]), [0, ["Lost"], found])
    expect(listed(["Empty"]), [0, [], []])
    expect(listed(producers=[1]), [0, [], []])
    expect(listed(longer_than=3_600_000), [0, [], []])
    wait_until(lambda: listed(longer_than=1) == [0, [], found])
    _, (described, unknown) = job.coordinator.call_flexible(
        DESCRIBE, 0, "[s]", [["job", "other", "job"]], "i[hssiqqh[s[i]]]"
    )
    expect(described[:4] + described[5:], [0, "job", "Ongoing", 600_000, *job.producer, [["t", [0]]]])
    expect(unknown[:2], [105, "other"])
    return "passed"


def init(url, timeout_ms):
    return Producer(url).init(int(timeout_ms))


def coordinator(url):
    return Producer(url).broker


def begin(url, value, timeout_ms=600_000):
    """Leaves a transaction open with a record and the offset 1, and prints its producer."""
    job = Producer(url)
    expect(job.init(int(timeout_ms)), 0)
    expect(job.produce(value), 0)
    expect(job.commit_offset(1), 0)
    return " ".join(map(str, job.producer))


def commit(url, *producer):
    return Producer(url, producer).end(commits=True)


def offset(url):
    return " ".join(map(str, stable_offset(url)))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
