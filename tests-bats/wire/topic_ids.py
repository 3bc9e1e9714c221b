"""Topic ids and leader hints, request by request. Usage: topic_ids.py SCENARIO URL [ARGUMENT...]"""

import struct
import subprocess
import sys

import layout
from client import Client, decode, expect, make_batch, wait_until

PRODUCE, FETCH, METADATA, DELETE_TOPICS = 0, 1, 3, 20
NO_PARTITION, NOT_LEADER, INVALID, FENCED_EPOCH, UNKNOWN_ID, MIXED_SESSION = 3, 6, 42, 74, 100, 106
NO_ID = bytes(16)


def metadata(client, name=None, topic_id=NO_ID):
    """The error, the name, the id and the partitions."""
    response = "i[isis]si[hsub[hiii[i][i][i]]i]h"
    reply = client.call_flexible(METADATA, 13, "[us]bb", [[(topic_id, name)], 0, 0], response)
    expect(reply[5], 0)
    [(error, name, topic_id, _, partitions, _)] = reply[4]
    return error, name, topic_id, partitions


def id_of(client, name):
    error, _, topic_id, _ = metadata(client, name)
    assert error == 0 and topic_id != NO_ID, (error, topic_id)
    return topic_id


def produce(client, topic_id, value, partition=0, tagged=None):
    """The error and the offset."""
    sent = [None, -1, 30_000, [(topic_id, [(partition, make_batch([value]))])]]
    reply = client.call_flexible(PRODUCE, 13, "shi[u[iB]]", sent, "[u[ihqqq[is]s]]i", tagged)
    [(answered_id, [answer])] = reply[0]
    expect(answered_id, topic_id)
    return tuple(answer[1:3])


def fetch_in(client, session, offsets, forget=(), wait_ms=0, epoch=-1, tagged=None):
    """About partition 0 of each id. Returns the error, the session's id, and each id's error or values."""
    named = [(topic_id, [(0, epoch, offset, -1, -1, 1 << 20)]) for topic_id, offset in offsets.items()]
    asked = [wait_ms, 1, 1 << 20, 0, *session, named, [(topic_id, [0]) for topic_id in forget], ""]
    _, error, session_id, topics = client.call_flexible(
        FETCH, 18, "iiibii[u[iiqiqi]][u[i]]s", asked, "ihi[u[ihqqq[qq]iB]]", tagged
    )
    found = {topic_id: row[1] or [record[3] for record in decode(row[-1])] for topic_id, [row] in topics}
    return error, session_id, found


def fetch(client, topic_id, **options):
    return fetch_in(client, (0, -1), {topic_id: 0}, **options)[2][topic_id]


def delete(client, *topics):
    """Each topic is a name and an id. Returns the name and the error of each answer."""
    reply = client.call_flexible(DELETE_TOPICS, 6, "[su]i", [topics, 30_000], "i[suhs]")
    return [(name, error) for name, _, error, _ in reply[1]]


def replaced_topic(url):
    client = Client(url)
    client.create("t")
    old = id_of(client, "t")
    expect(produce(client, old, b"old"), (0, 0))
    expect(produce(client, old, b"old", partition=5), (NO_PARTITION, -1))
    expect(fetch(client, old), [b"old"])
    expect(delete(client, (None, old)), [("t", 0)])

    client.create("t")
    new = id_of(client, "t")
    for stale in old, NO_ID:
        expect(produce(client, stale, b"stale"), (UNKNOWN_ID, -1))
        expect(fetch(client, stale), UNKNOWN_ID)
    for name in None, "t":
        expect(metadata(client, name, old), (UNKNOWN_ID, None, old, []))
    expect(delete(client, (None, old)), [(None, UNKNOWN_ID)])
    expect(delete(client, ("t", old)), [("t", INVALID)])
    expect(delete(client, (None, NO_ID)), [(None, INVALID)])
    expect(delete(client, (None, new), (None, new)), [(None, INVALID)])
    expect(produce(client, new, b"new"), (0, 0))
    expect(fetch(client, new), [b"new"])


def sessions(url):
    client = Client(url)
    client.create("t")
    old = id_of(client, "t")
    _, session, found = fetch_in(client, (0, 0), {old: 0})
    expect(found, {old: []})
    epochs = iter(range(1, 1 << 30))

    def go_on(*arguments, **options):
        error, same, found = fetch_in(client, (session, next(epochs)), *arguments, **options)
        expect((error, same), (0, session))
        return found

    expect(go_on({}), {})
    produce(client, old, b"old")
    expect(go_on({}, wait_ms=50_000), {old: [b"old"]})
    expect(go_on({old: 1}), {})

    # A local tool replaces the topic. The session must not go on in the new one, which has an offset 1.
    subprocess.run(["klog-topic", "delete", "data/t"], check=True)
    subprocess.run(["klog-append", "data/t"], input=b"a\nb\n", check=True)
    news = []
    wait_until(lambda: news.append(go_on({}, wait_ms=50)) or news[-1] == {old: UNKNOWN_ID})
    assert not any(isinstance(found.get(old), list) and found[old] for found in news), news
    new = id_of(client, "t")
    expect(go_on({new: 0}, forget=[old]), {new: [b"a", b"b"]})
    expect(go_on({new: 2}), {})

    by_name = [-1, 0, 1, 1 << 20, 0, session, next(epochs), [], [], ""]
    reply = client.call_flexible(FETCH, 12, "iiiibii[s[iiqiqi]][s[i]]s", by_name, "ihi[s[ihqqq[qq]iB]]")
    expect(reply[1:], [MIXED_SESSION, 0, []])


def print_ids(url, *names):
    client = Client(url)
    for name in names:
        id_of(client, name)  # The server finds that two topics share an id once it has read both.
    for name in names:
        print(id_of(client, name).hex())


def append_by_id(url, topic_id, value):
    client = Client(url)
    expect(produce(client, bytes.fromhex(topic_id), value.encode())[0], 0)
    expect(fetch(client, bytes.fromhex(topic_id))[-1], value.encode())


def leader_hints(follower_url, leader_url):
    """Broker 2 has taken t over from broker 1."""
    follower, leader = Client(follower_url), Client(leader_url)
    wait_until(lambda: [row[2] for row in metadata(follower, "t")[3]] == [2])
    _, _, topic_id, [partition] = metadata(follower, "t")
    host, port = leader_url.removeprefix("kafka://").split(":")
    hint = struct.pack(">iiB", 2, partition[3], 0)
    # In a tagged field, the array does not stand in a structure of its own.
    addresses = layout.encode("[isis]", [[(2, host, int(port), None)]], flexible=True)[:-1]

    tagged = []
    expect(produce(follower, topic_id, b"v", tagged=tagged), (NOT_LEADER, -1))
    expect(tagged, [(0, hint), (0, addresses)])
    wait_until(lambda: produce(leader, topic_id, b"v")[0] == 0)
    for client, epoch, answer, hints in [
        (follower, -1, NOT_LEADER, [(1, hint), (0, addresses)]),
        (leader, 0, FENCED_EPOCH, [(1, hint), (0, addresses)]),
        (leader, partition[3], [b"v"], []),
    ]:
        tagged = []
        expect(fetch(client, topic_id, epoch=epoch, tagged=tagged), answer)
        expect(tagged, hints)


globals()[sys.argv[1]](*sys.argv[2:])
