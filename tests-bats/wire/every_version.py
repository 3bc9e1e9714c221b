"""Usage: every_version.py URL JAR SEED.

Like differential.py, but each request goes in a version drawn from all that Kafka has, and each response must
fit Kafka's schema. Two servers that behave alike print the same.
"""

import sys

from client import make_batch, wait_until
from comparison import NO_ID, START_MS, Comparison

TRANSACTIONAL_IDS = ("job-1", "job-2", "other")


class Requests(Comparison):
    def place(self):
        """A topic's name and id, and a partition. "gone" has the id that "a" had before it was made anew."""
        name = self.chance.choice(["a", "a", "a", "b", "b", "b", "gone", "missing"])
        return name, self.ids.get(name, NO_ID), self.chance.choice([0, 0, 0, 1, 1, 1, 7])

    def produce(self):
        name, topic_id, partition = self.place()
        batch = make_batch([b"v"] * self.chance.randint(1, 3), time_ms=START_MS + self.chance.randrange(1000))
        sent = {"Index": partition, "Records": batch}
        topics = [{"Name": name, "TopicId": topic_id, "PartitionData": [sent]}]
        # The log start is a stated difference.
        acks, ignored = self.chance.choice([1, -1]), {"LogStartOffset"}
        return self.ask("Produce", ignored=ignored, Acks=acks, TimeoutMs=30_000, TopicData=topics)

    def fetch(self):
        name, topic_id, partition = self.place()
        asked = {
            "Partition": partition,
            "CurrentLeaderEpoch": self.chance.choice([-1, -1, 0, 4]),
            "FetchOffset": self.chance.choice([-1, 0, 1, 5, 5000]),
            "PartitionMaxBytes": 1 << 20,
        }
        topics = [{"Topic": name, "TopicId": topic_id, "Partitions": [asked]}]
        return asked, self.ask("Fetch", IsolationLevel=self.chance.randrange(2), Topics=topics)

    def use_session(self):
        version = self.version("Fetch", lowest=7)
        topic = {"Topic": "a", "TopicId": self.ids["a"]}
        both = [{"Partition": number, "PartitionMaxBytes": 1 << 20} for number in (0, 1)]
        session = self.client.ask("Fetch", version, SessionEpoch=0, Topics=[topic | {"Partitions": both}])
        assert session["SessionId"] > 0
        sequels = {
            "goes on": {},
            "forgets": {"ForgottenTopicsData": [topic | {"Partitions": [1]}]},
            "wrong epoch": {"SessionEpoch": 5},
            "wrong id": {"SessionId": session["SessionId"] ^ 1},
            "changes between names and ids": {"version": 12 if version > 12 else 13},
            "ends": {"SessionEpoch": -1},
        }
        name = self.chance.choice(list(sequels))
        sequel = {"version": version, "SessionId": session["SessionId"], "SessionEpoch": 1} | sequels[name]
        return name, self.ask("Fetch", **sequel)

    def list_offsets(self):
        name, _, partition = self.place()
        time_ms = self.chance.choice([-1, -2, -3, -4, -5, -9, 0, START_MS + self.chance.randrange(1100)])
        asked = [{"PartitionIndex": partition, "Timestamp": time_ms}] * self.chance.choice([1, 1, 1, 2])
        return time_ms, self.ask("ListOffsets", ReplicaId=-1, Topics=[{"Name": name, "Partitions": asked}])

    def find_epoch_end(self):
        name, _, partition = self.place()
        asked = {"Partition": partition, "LeaderEpoch": self.chance.choice([-1, 0, 4])}
        topics = [{"Topic": name, "Partitions": [asked]}]
        return asked, self.ask("OffsetForLeaderEpoch", ReplicaId=-1, Topics=topics)

    def describe_by_name(self):
        version = self.version("Metadata")
        # Before version 4, a missing topic would be created.
        name = self.chance.choice(["a", "b"] + ["missing"] * (version >= 4))
        return self.ask("Metadata", version, Topics=[{"Name": name}], AllowAutoTopicCreation=False)

    def describe_by_id(self):
        topic = {"Name": None, "TopicId": self.ids[self.chance.choice(["a", "gone"])]}
        version = self.version("Metadata", lowest=12)
        return self.ask("Metadata", version, Topics=[topic], AllowAutoTopicCreation=False)

    def create_in_vain(self):
        good = {"Name": "new", "NumPartitions": 1, "ReplicationFactor": 1}
        fault = self.chance.choice([{}, {"Name": "a"}, {"Name": "a/b"}, {"NumPartitions": 0}])
        ignored = {"TopicId", "Configs", "NumPartitions", "ReplicationFactor"}
        return fault, self.ask("CreateTopics", ignored=ignored, Topics=[good | fault], validateOnly=True)

    def delete_in_vain(self):
        version = self.version("DeleteTopics")
        choices = [[{"Name": "missing"}], [{"Name": "a"}] * 2]
        if version >= 6:
            choices += [[{"TopicId": self.ids["gone"]}], [{"Name": "a", "TopicId": self.ids["gone"]}], [{}]]
        topics = self.chance.choice(choices)
        names = [topic.get("Name") for topic in topics]
        return self.ask("DeleteTopics", version, Topics=topics, TopicNames=names, TimeoutMs=30_000)

    def trim_in_vain(self):
        name, _, partition = self.place()
        asked = {"PartitionIndex": partition, "Offset": self.chance.choice([-5, 0, 5000])}
        topics = [{"Name": name, "Partitions": [asked]}]
        return asked, self.ask("DeleteRecords", Topics=topics, TimeoutMs=30_000)

    def list_transactions(self):
        pattern = self.chance.choice([None, "", r"job-\d", "job", "("])
        states = self.chance.choice([[], [], ["Empty"], ["Ongoing"], ["Empty", "Sleeping"]])
        filters = {"TransactionalIdPattern": pattern, "StateFilters": states}
        return filters, self.ask("ListTransactions", **filters)

    def transact_wrongly(self):
        name = self.chance.choice(TRANSACTIONAL_IDS)
        stranger = {"TransactionalId": name, "ProducerId": 987_654_321, "ProducerEpoch": 0}
        attempts = {
            "InitProducerId": {"TransactionalId": name, "TransactionTimeoutMs": 2_000_000_000},
            "AddOffsetsToTxn": stranger | {"GroupId": "g"},
            "EndTxn": stranger | {"Committed": True},
        }
        api = self.chance.choice(list(attempts))
        return self.ask(api, ignored={"ProducerEpoch"}, **attempts[api])

    def prepare(self):
        ask = self.client.ask
        self.ids["gone"] = self.create("a")
        deleted = ask("DeleteTopics", 6, Topics=[{"TopicId": self.ids["gone"]}], TimeoutMs=30_000)
        assert deleted["Responses"][0]["ErrorCode"] == 0, deleted
        wait_until(lambda: self.client.metadata("a")[0] != 0)
        self.ids |= {name: self.create(name) for name in ("a", "b")}
        wait_until(lambda: ask("FindCoordinator", 3, Key="g")["ErrorCode"] == 0)
        for name in TRANSACTIONAL_IDS:
            fields = {"TransactionalId": name, "TransactionTimeoutMs": 60_000}
            wait_until(lambda name=name: ask("FindCoordinator", 3, Key=name, KeyType=1)["ErrorCode"] == 0)
            wait_until(lambda fields=fields: ask("InitProducerId", 4, **fields)["ErrorCode"] == 0)
        wait_until(lambda: ask("ListTransactions", 0)["ErrorCode"] == 0)

    def run(self, steps):
        kinds = [self.produce, self.produce, self.fetch, self.fetch, self.use_session, self.list_offsets]
        kinds += [self.find_epoch_end, self.describe_by_name, self.describe_by_id, self.create_in_vain]
        kinds += [self.delete_in_vain, self.trim_in_vain, self.list_transactions, self.transact_wrongly]
        self.prepare()
        self.print_steps(kinds, steps)


if __name__ == "__main__":
    Requests(*sys.argv[1:]).run(1000)
