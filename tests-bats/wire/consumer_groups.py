"""Members of the consumer group protocol that are driven request by request.

Usage: SCENARIO URL [ARGUMENT...]

They use the group g and the topic t, which has four partitions.
The scenarios up to `match` pass on Kafka too.
"""

import pathlib
import sys

import layout
from client import Client, expect, wait_until
from coordinators import RETRIABLE, Producer, find, patiently

METADATA, OFFSET_COMMIT, OFFSET_FETCH, DESCRIBE_GROUPS, LIST_GROUPS, DELETE_GROUPS = 3, 8, 9, 15, 16, 42
JOIN_GROUP, TXN_OFFSET_COMMIT, HEARTBEAT, DESCRIBE = 11, 28, 68, 69
UNKNOWN_MEMBER, UNSUPPORTED_VERSION, INVALID_REQUEST, NOT_FOUND, UNKNOWN_TOPIC_ID = 25, 35, 42, 69, 100
FENCED_EPOCH, UNRELEASED_INSTANCE, UNSUPPORTED_ASSIGNOR, STALE_EPOCH = 110, 111, 112, 113
INVALID_PATTERN = 128


def id_of(client, topic):
    response = "i[isis]si[hsub[hiii[i][i][i]]i]"
    return client.call_flexible(METADATA, 12, "[us]bb", [[[bytes(16), topic]], 0, 0], response)[4][0][2]


def send_heartbeat(client, values):
    client.send_bytes(HEARTBEAT, 1, b"\0" + layout.encode("ssissi[s]ss[u[i]]", values, flexible=True))
    reply = client.receive_bytes()[1:]
    has_assignment = not reply.endswith(b"\xff\0")
    return layout.decode("ihssiib" + "[u[i]]" * has_assignment, reply, flexible=True)


class Member:
    def __init__(self, url, name, instance=None):
        self.url, self.name, self.instance = url, name, instance
        self.epoch, self.owned = 0, []
        self.client = find(url, "g", 0)[1]

    def heartbeat(self, epoch, timeout=-1, topics=None, pattern=None, assignor=None, owned=None):
        """Returns the error. The member takes its assignment at once."""
        values = ["g", self.name, epoch, self.instance, None, timeout, topics, pattern, assignor, owned]

        def attempt():
            answer = send_heartbeat(self.client, values)
            if answer[1] in RETRIABLE:
                self.client = find(self.url, "g", 0)[1]
            return answer[1], answer

        error, answer = patiently(attempt)
        if error == 0:
            self.epoch, self.owned = answer[4], answer[7] if answer[6] == 1 else self.owned
        return error

    def join(self, topics=("t",), **options):
        return self.heartbeat(0, 600_000, topics, owned=[], **options)

    def beat(self):
        """Returns the number of its partitions."""
        expect(self.heartbeat(self.epoch, owned=self.owned), 0)
        return sum(len(partitions) for _, partitions in self.owned)

    def commit(self, offset, epoch, version=9, topic="t"):
        request = "siss[u[iqis]]" if version >= 10 else "siss[s[iqis]]"
        values = ["g", epoch, self.name, None, [[topic, [[0, offset, -1, ""]]]]]
        response = "i[u[ih]]" if version >= 10 else "i[s[ih]]"
        return self.client.call_flexible(OFFSET_COMMIT, version, request, values, response)[1][0][1][0][1]

    def fetch(self, epoch, topics=(("t", [0]),), version=9):
        """The group's error, and its topics."""
        topic = "u" if version >= 10 else "s"
        values, response = [[["g", self.name, epoch, topics]], 0], f"i[s[{topic}[iqish]]h]"
        [group] = self.client.call_flexible(OFFSET_FETCH, version, f"[ssi[{topic}[i]]]b", values, response)[1]
        return group[2], group[1]

    def describe_fully(self, group="g"):
        # A structure that is no array's element ends with its own count of tagged fields, which is read as b.
        response = "i[hsssiis[sssiss[s]s[us[i]]b[us[i]]bb]i]"
        return self.client.call_flexible(DESCRIBE, 1, "[s]b", [[group], 0], response)[1][0]

    def describe(self, group="g"):
        """The error, the state, the assignor, and the members' ids."""
        answer = self.describe_fully(group)
        return answer[0], answer[3], answer[6], sorted(member[0] for member in answer[7])


def settle(*members):
    """Returns each member's number of partitions."""

    def is_stable():
        for member in members:
            member.beat()
        return members[0].describe()[1] == "Stable"

    wait_until(is_stable)
    return [member.beat() for member in members]


def share(url):
    first, second = Member(url, "first"), Member(url, "second")
    expect((first.join(), first.beat()), (0, 4))
    expect((second.join(), second.beat()), (0, 0))
    expect(settle(first, second), [2, 2])
    expect(first.describe(), (0, "Stable", "uniform", ["first", "second"]))
    listed = first.client.call_flexible(LIST_GROUPS, 5, "[s][s]", [[], ["Consumer"]], "ih[ssss]")[2]
    expect(listed, [["g", "consumer", "Stable", "consumer"]])
    for version, response, error in (5, "i[hssss[ssssBB]i]", 0), (6, "i[hsssss[ssssBB]i]", NOT_FOUND):
        [answer] = first.client.call_flexible(DESCRIBE_GROUPS, version, "[s]b", [["g"], 0], response)[1]
        expect((answer[0], answer[-5]), (error, "Dead"))

    def delete():
        return first.client.call_flexible(DELETE_GROUPS, 2, "[s]", [["g"]], "i[sh]")[1][0][1]

    expect(delete(), 68)
    expect(second.heartbeat(-1), 0)
    expect(settle(first), [4])
    expect(first.heartbeat(-1), 0)
    expect(first.describe(), (0, "Empty", "uniform", []))
    expect(delete(), 0)
    expect(first.describe()[0], NOT_FOUND)


def refuse(url):
    member = Member(url, "member")
    expect(member.heartbeat(5), NOT_FOUND)
    expect(member.commit(1, 5), NOT_FOUND)
    expect(member.heartbeat(0, -1, ["t"], owned=[]), INVALID_REQUEST)
    expect(member.heartbeat(0, 1000, ["t"]), INVALID_REQUEST)
    expect(member.heartbeat(0, 1000, owned=[]), INVALID_REQUEST)
    expect(member.heartbeat(-2), INVALID_REQUEST)
    expect(Member(url, "").join(), INVALID_REQUEST)
    expect(member.join(assignor="fair"), UNSUPPORTED_ASSIGNOR)
    expect(member.join(pattern="(?=t)"), INVALID_PATTERN)
    expect(member.join(), 0)
    expect(member.heartbeat(member.epoch + 1), FENCED_EPOCH)
    expect(Member(url, "stranger").heartbeat(1), UNKNOWN_MEMBER)
    expect(member.heartbeat(-1), 0)


def commit(url):
    member = Member(url, "member")
    expect(member.join(), 0)
    expect(member.commit(1, member.epoch + 1), STALE_EPOCH)
    expect(member.commit(1, member.epoch, version=8), UNSUPPORTED_VERSION)
    expect(Member(url, "").commit(1, -1), UNKNOWN_MEMBER)
    expect(member.commit(2, member.epoch), 0)
    expect(member.fetch(member.epoch + 1)[0], STALE_EPOCH)
    expect(member.fetch(member.epoch), (0, [["t", [[0, 2, -1, "", 0]]]]))

    producer = Producer(url)
    expect(producer.init(), 0)

    def commit_in_transaction(epoch):
        values = ["job", "g", *producer.producer, epoch, "member", None, [["t", [[0, 3, -1, ""]]]]]
        answer = member.client.call_flexible(TXN_OFFSET_COMMIT, 5, "ssqhiss[s[iqis]]", values, "i[s[ih]]")
        return (answer[1][0][1][0][1],)

    expect(patiently(lambda: commit_in_transaction(member.epoch + 1)), (22,))
    expect(patiently(lambda: commit_in_transaction(member.epoch)), (0,))
    expect(producer.end(commits=True), 0)
    wait_until(lambda: member.fetch(member.epoch)[1][0][1][0][1] == 3)
    expect(member.heartbeat(-1), 0)


def return_as_static(url):
    old, other, new = Member(url, "old", "one"), Member(url, "other"), Member(url, "new", "one")
    expect((old.join(), other.join()), (0, 0))
    expect(settle(old, other), [2, 2])
    epoch, owned = old.epoch, old.owned
    expect(new.join(), UNRELEASED_INSTANCE)
    expect((old.heartbeat(-2), new.join()), (0, 0))
    expect((new.epoch, new.owned, other.beat(), other.epoch), (epoch, owned, 2, epoch))
    expect(old.heartbeat(epoch), 82)
    expect((new.heartbeat(-1), other.heartbeat(-1)), (0, 0))


def match(url):
    member = Member(url, "member")
    expect(member.join(topics=[], pattern=r"t|late-\d"), 0)
    wait_until(lambda: member.beat() == 4)
    for name in "late-1", "late-12":
        expect(member.client.create(name), 0)
    wait_until(lambda: member.beat() > 4)
    expect({topic for topic, _ in member.owned}, {id_of(member.client, name) for name in ("t", "late-1")})
    expect(member.heartbeat(-1), 0)


def commit_by_id(url):
    """Kafka has these versions from 4.2 on."""
    member = Member(url, "member")
    expect(member.join(), 0)
    known, unknown = id_of(member.client, "t"), b"0123456789abcdef"
    expect(member.commit(2, member.epoch, 10, known), 0)
    expect(member.commit(2, member.epoch, 10, unknown), UNKNOWN_TOPIC_ID)
    stored = [known, [[0, 2, -1, "", 0]]]
    expect(member.fetch(member.epoch, None, 10), (0, [stored]))
    asked = [[known, [0]], [unknown, [0]]]
    refused = [unknown, [[0, -1, -1, "", UNKNOWN_TOPIC_ID]]]
    expect(member.fetch(member.epoch, asked, 10), (0, [stored, refused]))


def outlast(url):
    """Prints the coordinator. Once the file `go` names a URL, the members go on there as they were."""
    members = [Member(url, "first"), Member(url, "second")]
    expect([member.join() for member in members], [0, 0])
    settle(*members)
    before = [(member.epoch, member.owned) for member in members]
    print(find(url, "g", 0)[0], flush=True)
    go = pathlib.Path("go")
    wait_until(lambda: go.exists() and go.read_text().endswith("\n"))
    for member in members:
        member.url = go.read_text().strip()
        member.client = find(member.url, "g", 0)[1]
        member.beat()
    expect([(member.epoch, member.owned) for member in members], before)
    expect(members[1].heartbeat(-1), 0)
    expect(settle(members[0]), [4])


def leave_behind(url):
    """Two members that never call again."""
    members = [Member(url, "first"), Member(url, "second", "two")]
    expect((members[0].join(), members[1].join(topics=[], pattern="t")), (0, 0))
    wait_until(lambda: settle(*members) == [2, 2])


def join_as_classic(url):
    protocols = [["range", layout.encode("h[s]B", [0, ["t"], None])]]
    values = ["g", 600_000, 600_000, "", "old", "consumer", protocols]
    expect(find(url, "g", 0)[1].call_flexible(JOIN_GROUP, 6, "siisss[sB]", values, "ihisss[ssB]")[1], 0)


def show(url):
    """Prints all that the coordinator tells of the group."""
    asker = Member(url, "")
    wait_until(lambda: asker.describe()[0] == 0)
    *group, members, _ = asker.describe_fully()
    print(group)
    for member in sorted(members):
        for _, _, partitions in member[8] + member[10]:
            partitions.sort()
        print(member)


def try_joining(url):
    """Prints the error, also one that clients retry."""
    values = ["g", "member", 0, None, None, 1000, ["t"], None, None, []]
    print(send_heartbeat(Client(url), values)[1])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
