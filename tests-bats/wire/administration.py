"""Usage: administration.py URL COMMAND [ARGUMENT...]

Sends one of the requests of Kafka's administration tools about the topic t, and prints the error codes.
"""

import sys

from client import Client, expect

TIMEOUT_MS = 60000


def reassign(client, partition, replicas, allows_other_count="1"):
    """`replicas` has commas between the brokers, or is "cancel"."""
    brokers = None if replicas == "cancel" else [int(one) for one in replicas.split(",") if one]
    asked = [TIMEOUT_MS, int(allows_other_count), [["t", [[int(partition), brokers]]]]]
    _, _, error, message, topics = client.call_flexible(45, 1, "ib[s[i[i]]]", asked, "ibhs[s[ihs]]")
    expect((error, message), (0, None))
    return [topics[0][1][0][1]]


def elect(client, kind, partition=None):
    """Without a partition, it asks for all."""
    wanted = None if partition is None else [["t", [int(partition)]]]
    asked = [["preferred", "unclean"].index(kind), wanted, TIMEOUT_MS]
    _, error, topics = client.call_flexible(43, 2, "b[s[i]]i", asked, "ih[s[ihs]]")
    expect(error, 0)
    return [code for _, partitions in topics for _, code, _ in partitions]


def set_on_broker(client, broker, name, value=None):
    """Without a value, it removes the setting."""
    asked = [[[4, broker, [[name, int(value is None), value]]]], 0]
    _, resources = client.call_flexible(44, 1, "[bs[sbs]]b", asked, "i[hsbs]")
    return [resources[0][0]]


def held_partitions(client):
    _, _, directories = client.call_flexible(35, 4, "[s[i]]", [None], "ih[hs[s[iqqb]]qq]")
    return [one[0] for name, partitions in directories[0][2] if name == "t" for one in partitions]


url, command, *arguments = sys.argv[1:]
commands = {one.__name__: one for one in (reassign, elect, set_on_broker, held_partitions)}
print(*commands[command](Client(url), *arguments))
