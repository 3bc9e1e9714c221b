"""Usage: every_admin_request.py URL JAR SEED.

Like every_version.py, for the requests of Kafka's administration tools.
"""

import sys

from client import wait_until
from comparison import Comparison

TOPICS = ("one", "two")
RATES = ("producer_byte_rate", "consumer_byte_rate")
TOPIC, BROKER = 2, 4


class AdminRequests(Comparison):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.prefix = f"seed{arguments[2]}-"
        self.marks = 0
        self.broker = self.client.ask("DescribeCluster", 0)["Brokers"][0]["BrokerId"]
        self.ids["the directory"] = self.client.ask("DescribeLogDirs", 1, Topics=[])["Results"][0]["LogDir"]

    def topic(self):
        return self.prefix + self.chance.choice([*TOPICS * 3, "missing"])

    def partitions(self):
        return self.chance.choice([[0], [1], [0, 1], [7], [0, 7], [-1], []])

    def describe_page(self):
        names = self.chance.sample([self.prefix + name for name in (*TOPICS, "missing", "a/b")], 2)
        cursor = {"TopicName": self.topic(), "PartitionIndex": self.chance.choice([0, 1, 1, 7, -1])}
        fields = {"Topics": [{"Name": name} for name in names], "Cursor": self.chance.choice([None, cursor])}
        fields["ResponsePartitionLimit"] = self.chance.choice([0, 1, 2, 3, 2000])
        return fields, self.ask("DescribeTopicPartitions", **fields)

    def describe_cluster(self):
        fields = {"EndpointType": self.chance.choice([1, 1, 2, 9])}
        fields["IncludeClusterAuthorizedOperations"] = self.chance.random() < 0.5
        return fields, self.ask("DescribeCluster", **fields)

    def ask_for_operations(self):
        fields = {"IncludeClusterAuthorizedOperations": True, "IncludeTopicAuthorizedOperations": True}
        topics = [{"Name": self.topic()}]
        version = self.version("Metadata", lowest=8)
        return self.ask("Metadata", version, Topics=topics, AllowAutoTopicCreation=False, **fields)

    def elect(self):
        topics = self.chance.choice([[{"Topic": self.topic(), "Partitions": self.partitions()}], []])
        fields = {"ElectionType": self.chance.randrange(2), "TopicPartitions": topics}
        return fields, self.ask("ElectLeaders", **fields)

    def reassign(self):
        choices = {"stay": [self.broker], "cancel": None, "none": [], "twice": [self.broker] * 2}
        choices |= {"unknown": [99], "more": [self.broker, 99], "negative": [-1]}
        choice = self.chance.choice(list(choices))
        asked = [{"PartitionIndex": number, "Replicas": choices[choice]} for number in self.partitions()]
        topics, allows = [{"Name": self.topic(), "Partitions": asked}], self.chance.random() < 0.5
        return choice, self.ask(
            "AlterPartitionReassignments", Topics=topics, AllowReplicationFactorChange=allows
        )

    def list_moves(self):
        topics = self.chance.choice([None, [{"Name": self.topic(), "PartitionIndexes": self.partitions()}]])
        return self.ask("ListPartitionReassignments", Topics=topics)

    def describe_directory(self):
        topics = [{"Topic": self.topic(), "Partitions": self.partitions()}]
        return topics, self.ask("DescribeLogDirs", ignored={"TotalBytes", "UsableBytes"}, Topics=topics)

    def move_to_directory(self):
        path = self.chance.choice([self.ids["the directory"], "/elsewhere"])
        directories = [{"Path": path, "Topics": [{"Name": self.topic(), "Partitions": self.partitions()}]}]
        return self.comparable(directories), self.ask("AlterReplicaLogDirs", Dirs=directories)

    def describe_producers(self):
        topics = [{"Name": self.topic(), "PartitionIndexes": self.partitions()}]
        return topics, self.ask("DescribeProducers", Topics=topics)

    def grow_in_vain(self):
        asked = {"Name": self.topic(), "Count": self.chance.choice([-1, 1, 2, 3])}
        choices = {"any": None, "here": [[self.broker]], "unknown": [[99]], "too many": [[self.broker]] * 3}
        choice = self.chance.choice(list(choices))
        placed = asked | {"Assignments": choices[choice] and [{"BrokerIds": ids} for ids in choices[choice]]}
        return (
            asked,
            choice,
            self.ask("CreatePartitions", Topics=[placed], TimeoutMs=30_000, ValidateOnly=True),
        )

    def list_resources(self):
        types = self.chance.choice([[TOPIC], [TOPIC, TOPIC], [16], [99]])
        api, version, reply = self.ask("ListConfigResources", ResourceTypes=types)
        names = {self.prefix + name for name in TOPICS}
        reply["ConfigResources"] = [one for one in reply["ConfigResources"] if one["ResourceName"] in names]
        return types, api, version, reply

    def describe_settings(self):
        keys = self.chance.sample(["retention.ms", "cleanup.policy", "max.message.bytes", "unheard.of"], 2)
        asked = {"ResourceType": TOPIC, "ResourceName": self.topic(), "ConfigurationKeys": keys}
        asked |= self.chance.choice([{}] * 4 + [{"ResourceName": "a/b"}, {"ResourceType": BROKER}])
        return asked, self.ask("DescribeConfigs", ignored={"Documentation"}, Resources=[asked])

    def change_settings_in_vain(self):
        settings = [
            ("retention.ms", "5"),
            ("retention.ms", "soon"),
            ("retention.ms", None),
            ("unheard.of", "1"),
        ]
        settings += [("cleanup.policy", "compact"), ("cleanup.policy", "tidy"), ("min.insync.replicas", "0")]
        name, value = self.chance.choice(settings)
        change = {"Name": name, "Value": value, "ConfigOperation": self.chance.choice([0, 0, 0, 1, 2, 3])}
        changes = [change] * self.chance.choice([1, 1, 1, 2])
        # A request with two faults may get the error of either.
        topic = (
            self.topic()
            if value in ("5", None) and change["ConfigOperation"] < 2
            else self.prefix + TOPICS[0]
        )
        asked = {"ResourceType": TOPIC, "ResourceName": topic, "Configs": changes}
        api = self.chance.choice(["AlterConfigs", "IncrementalAlterConfigs"])
        return asked, self.ask(api, Resources=[asked], ValidateOnly=True)

    def change_quota(self):
        """The rates are too high to slow this script."""
        user = {"EntityType": "user", "EntityName": self.chance.choice(["ann", "ann", None, ""])}
        client = {"EntityType": "client-id", "EntityName": self.chance.choice(["job", None])}
        odd = {"EntityType": "planet", "EntityName": "x"}
        entity = self.chance.choice([[user], [client], [user, client]] * 3 + [[], [odd]])
        change = {"Key": self.chance.choice([*RATES * 4, "unheard_of"]), "Remove": self.chance.random() < 0.3}
        change["Value"] = self.chance.choice([1e9, 1e9, 2e9, 2e9, 1e9 + 0.5, 0, -1, 1e30])
        entry = {"Entity": entity, "Ops": [change] * self.chance.choice([1] * 9 + [2])}
        fields = {"Entries": [entry], "ValidateOnly": self.chance.random() < 0.2}
        answer = self.ask("AlterClientQuotas", **fields)
        self.await_quotas()
        return fields, answer

    def await_quotas(self):
        """Kafka's broker hears of changes a little later, but in their order."""
        self.marks += 1
        entity = [{"EntityType": "client-id", "EntityName": "mark"}]
        change = {"Key": RATES[0], "Value": self.marks}
        self.client.ask("AlterClientQuotas", 1, Entries=[{"Entity": entity, "Ops": [change]}])

        def has_arrived():
            filters = [{"EntityType": "client-id", "Match": "mark"}]
            entries = self.client.ask("DescribeClientQuotas", 1, Components=filters)["Entries"]
            return entries and entries[0]["Values"] == [change]

        wait_until(has_arrived)

    def describe_quotas(self):
        def draw():
            kind = self.chance.choice(["user", "client-id"] * 4 + ["ip", "planet", ""])
            name = "ann" if kind == "user" else "job"
            match, name = self.chance.choice(
                [(0, name), (1, None), (2, None)] * 3 + [(0, None), (1, name), (9, None)]
            )
            return {"EntityType": kind, "MatchType": match, "Match": name}

        fields = {"Components": [draw() for _ in range(self.chance.randrange(3))]}
        fields["Strict"] = self.chance.random() < 0.5
        return fields, self.ask("DescribeClientQuotas", **fields)

    def run(self, steps):
        self.ids |= {name: self.create(self.prefix + name) for name in TOPICS}
        kinds = [self.describe_page, self.describe_page, self.describe_cluster, self.ask_for_operations]
        kinds += [self.elect, self.reassign, self.list_moves, self.describe_directory, self.move_to_directory]
        kinds += [self.describe_producers, self.grow_in_vain, self.list_resources, self.describe_settings]
        kinds += [self.change_settings_in_vain, self.change_quota, self.describe_quotas]
        self.print_steps(kinds, steps)


if __name__ == "__main__":
    AdminRequests(*sys.argv[1:]).run(1000)
