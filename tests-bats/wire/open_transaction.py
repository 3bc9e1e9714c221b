"""Usage: open_transaction.py URL ID [TOPIC:PARTITION...] [--hanging] [--here] [--timeout=MS]

Takes over the transactional id, and leaves a transaction open that has written the record "open" to each of
the partitions, which URL must lead. It times out after ten minutes, or MS.
With --hanging, the coordinator is not told of them. With --here, the coordinator is asked at URL, and not
at the address that it advertises.
"""

import sys

import layout
from client import Client, expect, make_batch, patched, wait_until
from kafka.protocol import produce

FIND_COORDINATOR, INIT_PRODUCER_ID, ADD_PARTITIONS = 10, 22, 24
ATTRIBUTES_AT, TRANSACTIONAL = 21, 0x10
url, name, *places = (word for word in sys.argv[1:] if not word.startswith("--"))
timeout_ms = next((int(word.split("=")[1]) for word in sys.argv if word.startswith("--timeout=")), 600_000)
client = leader = Client(url)


def call(key, request, values, response, error_of=lambda answer: answer[1]):
    """Version 1, until the coordinator is ready for it."""
    answers = []

    def is_answered():
        client.send_bytes(key, 1, layout.encode(request, values))
        answers.append(layout.decode(response, client.receive_bytes()))
        return error_of(answers[-1]) not in (14, 15, 16, 51)

    wait_until(is_answered)
    expect(error_of(answers[-1]), 0)
    return answers[-1]


host, port = call(FIND_COORDINATOR, "sb", [name, 1], "ihsisi")[-2:]
if "--here" not in sys.argv:
    client = Client(f"kafka://{host}:{port}")
producer = call(INIT_PRODUCER_ID, "si", [name, timeout_ms], "ihqh")[2:]
for topic, number in ((place.split(":")[0], int(place.split(":")[1])) for place in places):
    added = [name, *producer, [[topic, [number]]]]
    if "--hanging" not in sys.argv:
        call(ADD_PARTITIONS, "sqh[s[i]]", added, "i[s[ih]]", lambda answer: answer[1][0][1][0][1])
    batch = patched(make_batch([b"open"], producer=(*producer, 0)), ATTRIBUTES_AT, ">h", TRANSACTIONAL)
    reply = leader.call(produce.ProduceRequest[7](name, -1, 30_000, [(topic, [(number, batch)])]))
    expect(reply.topics[0][1][0][1], 0)
