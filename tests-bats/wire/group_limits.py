"""Usage: group_limits.py NAME URL N. As limits.py, for what groups ask of a server."""

import sys

from client import Client
from kafka.protocol import commit, group

JOIN_GROUP = 11
MEMBER_ID_REQUIRED = 79


def join(client, name, session_ms=1_800_000, assignors=1, subscription=b""):
    offered = [(f"a{number}", subscription) for number in range(assignors)]
    return client.call(group.JoinGroupRequest[2](name, session_ms, 1_800_000, "", "test", offered)).error_code


def session_ms(url, count):
    return join(Client(url), f"g{count}", session_ms=count)


def assignors(url, count):
    return join(Client(url), f"g{count}", assignors=count)


def groups(url, count):
    client = Client(url)
    assert not any(join(client, f"g{number}") for number in range(count - 1))
    return join(client, "last")


def subscribed_mebibytes(url, count):
    """Each has room for the names that count beside it."""
    client, subscription = Client(url), bytes((1 << 20) - 1024)
    assert not any(join(client, f"g{number}", subscription=subscription) for number in range(count - 1))
    return join(client, "last", subscription=subscription)


def unused_ids(url, count):
    client = Client(url)
    request = group.JoinGroupRequest[2](f"g{count}", 1_800_000, 1_800_000, "", "test", [("a", b"")])
    errors = []
    for _ in range(count):
        client.send_bytes(JOIN_GROUP, 4, request.encode())
        errors.append(request.RESPONSE_TYPE.decode(client.receive_bytes()).error_code)
    assert set(errors[:-1]) == {MEMBER_ID_REQUIRED}
    return errors[-1]


def commit_metadata(url, count):
    client = Client(url)
    client.create("t")
    request = commit.OffsetCommitRequest[2]("g", -1, "", -1, [("t", [(0, 0, "m" * count)])])
    return client.call(request).topics[0][1][0][1]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
