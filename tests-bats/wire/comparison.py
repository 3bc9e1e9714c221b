"""What the scripts of the differential test share: seeded requests, and answers that can be compared."""

import random

from client import decode, make_batch, wait_until
from schemas import SchemaClient

NO_ID = bytes(16)
START_MS = 1_700_000_000_000
# What any two brokers answer differently.
INCIDENTAL = {"ErrorMessage", "BatchIndexErrorMessage", "Brokers", "ClusterId", "ControllerId", "LeaderId"}
INCIDENTAL |= {"ReplicaNodes", "IsrNodes", "SessionId", "ProducerId", "NodeId", "Host", "Port"}
# What docs/compatibility.md states as a difference, for every answer of its kind.
STATED = {"AbortedTransactions"}


class Comparison:
    """Each request goes in a version drawn from all that Kafka has, and each response must fit its schema."""

    def __init__(self, url, jar, seed):
        self.client = SchemaClient(url, jar)
        self.chance = random.Random(int(seed))
        self.ids = {}

    def comparable(self, value, ignored=frozenset()):
        """With names for ids, with lists sorted, and without what may differ."""
        if isinstance(value, dict):
            return {
                name: decode(member or b"") if name == "Records" else self.comparable(member, ignored)
                for name, member in value.items()
                if name not in INCIDENTAL | STATED | ignored
            }
        if isinstance(value, list):
            return sorted((self.comparable(element, ignored) for element in value), key=repr)
        if isinstance(value, bytes | str):
            return next((name for name, known in self.ids.items() if known == value), value)
        return value

    def version(self, api, lowest=0):
        return self.chance.choice([version for version in self.client.versions(api) if version >= lowest])

    def ask(self, api, version=None, ignored=frozenset(), **fields):
        version = self.version(api) if version is None else version
        return api, version, self.comparable(self.client.ask(api, version, **fields), ignored)

    def create(self, name):
        """Returns the id, once both partitions hold a record."""
        wanted = {"Name": name, "NumPartitions": 2, "ReplicationFactor": 1}
        wanted["Configs"] = [{"Name": "retention.ms", "Value": "-1"}]
        [created] = self.client.ask("CreateTopics", 7, Topics=[wanted])["Topics"]
        assert created["ErrorCode"] == 0, created
        for number in 0, 1:
            batch = {"Index": number, "Records": make_batch([b"first"], time_ms=START_MS)}
            topics = [{"TopicId": created["TopicId"], "PartitionData": [batch]}]

            def is_stored(topics=topics):
                reply = self.client.ask("Produce", 13, Acks=-1, TimeoutMs=30_000, TopicData=topics)
                return reply["Responses"][0]["PartitionResponses"][0]["ErrorCode"] == 0

            wait_until(is_stored)
        return created["TopicId"]

    def print_steps(self, kinds, steps):
        for _ in range(steps):
            print(self.chance.choice(kinds)())
