"""Commits offset 0 of the first partition of t in so many groups. Usage: many_groups.py URL COUNT"""

import sys

from client import Client, expect
from kafka.protocol import commit

client = Client(sys.argv[1])
for number in range(int(sys.argv[2])):
    reply = client.call(commit.OffsetCommitRequest[2](f"group-{number}", -1, "", -1, [("t", [(0, 0, "")])]))
    expect(reply.topics[0][1][0][1], 0)
