"""Usage: every_group_request.py URL JAR SEED.

Like every_version.py, for groups of both protocols and their offsets. Members ask for the range assignor,
since two uniform assignors may choose differently.
"""

import sys

import layout
from client import wait_until
from comparison import Comparison

TOPICS = ("left", "right")
LONG_MS = 600_000
MEMBER_ID_REQUIRED = 79
# The members of the consumer protocol, and their instance ids.
MEMBERS = {"ann": None, "bob": None, "sam": "static", "sue": "static"}


def partitions_in(topics):
    return {(topic["TopicId"], number) for topic in topics for number in topic["Partitions"]}


class GroupRequests(Comparison):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.prefix = f"seed{arguments[2]}-"
        self.members = {}  # For a group and a member's id, its epoch and its partitions.
        self.giving_up = set()  # Those that have been told to give up a partition.
        self.classic = {}  # For a classic group, the id and the generation of its only member.

    def group(self, *likely):
        return self.prefix + self.chance.choice([*likely * 6, "new", "mixed", "classic", "simple", "absent"])

    def topic(self):
        return self.prefix + self.chance.choice([*TOPICS * 3, "missing"])

    def member(self, *likely):
        """A group, a member's id, and what that member has last been told."""
        group, name = self.group(*likely), self.chance.choice(list(MEMBERS))
        return group, name, *self.members.get((group, name), (0, []))

    def send_heartbeat(self, version, fields):
        """Returns the reply, and notes what it tells the member."""
        reply = self.client.ask("ConsumerGroupHeartbeat", version, **fields)
        key = fields["GroupId"], fields["MemberId"]
        if reply["ErrorCode"] == 0 and reply["MemberEpoch"] > 0:
            before, told = self.members.get(key, (0, []))[1], reply["Assignment"]
            self.members[key] = reply["MemberEpoch"], told["TopicPartitions"] if told else before
            if partitions_in(before) - partitions_in(self.members[key][1]):
                self.giving_up.add(key)
        elif reply["ErrorCode"] == 0:
            self.members.pop(key, None)
        return reply

    def compare_heartbeat(self, fields):
        version, key = self.version("ConsumerGroupHeartbeat"), (fields["GroupId"], fields["MemberId"])
        lets_go = key in self.giving_up and fields.get("TopicPartitions") is not None
        if lets_go:
            self.giving_up.remove(key)
        reply = self.send_heartbeat(version, fields)
        if lets_go and reply["ErrorCode"] == 0 and key in self.members:
            # A stated difference: Kafka takes one more heartbeat to give back what the member has let go.
            sequel = {"GroupId": key[0], "MemberId": key[1], "MemberEpoch": reply["MemberEpoch"]}
            reply = self.send_heartbeat(version, sequel) | {"Assignment": self.members[key][1]}
        return self.comparable(fields), version, self.comparable(reply)

    def joining(self, group, name):
        fields = {"GroupId": group, "MemberId": name, "RebalanceTimeoutMs": LONG_MS, "TopicPartitions": []}
        fields |= {"InstanceId": MEMBERS.get(name), "RackId": "first"}
        return fields | {"SubscribedTopicNames": [self.topic()], "ServerAssignor": "range"}

    def heartbeat(self):
        group = self.prefix + self.chance.choice(["new", "new", "mixed"])
        name = self.chance.choice(["ann"] if group.endswith("mixed") else list(MEMBERS))
        epoch, owned = self.members.get((group, name), (0, []))
        usual = {"GroupId": group, "MemberId": name, "MemberEpoch": epoch}
        choices = [usual | {"TopicPartitions": owned}] * 6 + [usual, usual | {"MemberEpoch": -1}]
        choices += [usual | {"SubscribedTopicNames": [self.topic(), self.topic()]}]
        choices += [usual | {"MemberEpoch": epoch + 100}, usual | {"RackId": "rack"}]
        choices += [usual | {"MemberEpoch": -2, "InstanceId": MEMBERS[name]}]
        choices += [self.joining(group, name) | {"MemberEpoch": epoch, "TopicPartitions": owned}]
        fields = self.chance.choice(choices) if epoch else self.joining(group, name)
        if fields.get("MemberEpoch") != -1 or group not in self.classic:
            return self.compare_heartbeat(fields)
        # The group changes back. What its classic member has until it joins again is a stated difference.
        answers = self.send_join(group, 5), self.compare_heartbeat(fields), self.send_join(group, 5)
        return [self.comparable(answer) for answer in answers]

    def heartbeat_wrongly(self):
        faults = [{"GroupId": ""}, {"RebalanceTimeoutMs": -1}, {"TopicPartitions": None}, {"RackId": ""}]
        faults += [{"SubscribedTopicNames": None}, {"ServerAssignor": "fair"}, {"InstanceId": ""}]
        faults += [{"MemberEpoch": epoch} for epoch in (-3, -2, -1, 7)]
        return self.compare_heartbeat(self.joining(self.group(), "stranger") | self.chance.choice(faults))

    def classic_protocol(self, group):
        """The protocol type, and a member's metadata and assignment."""
        if not group.endswith("mixed"):
            return "work", b"metadata", b"assignment"
        topic = self.prefix + TOPICS[0]
        subscription = layout.encode("h[s]B", [0, [topic], None])
        return "consumer", subscription, layout.encode("h[s[i]]B", [0, [(topic, [0, 1])], None])

    def send_join(self, group, version, **fault):
        """A group has one classic member at most, so no join waits. That of the mixed group is static."""
        kind, metadata, assignment = self.classic_protocol(group)
        fields = {"GroupId": group, "SessionTimeoutMs": LONG_MS, "RebalanceTimeoutMs": LONG_MS}
        fields |= {"ProtocolType": kind, "Protocols": [{"Name": "p", "Metadata": metadata}]}
        fields["MemberId"] = self.classic.get(group, ("", -1))[0]
        fields["GroupInstanceId"] = "old" if kind == "consumer" else None
        reply = self.client.ask("JoinGroup", version, **fields | fault)
        if reply["ErrorCode"] == MEMBER_ID_REQUIRED:
            reply = self.client.ask("JoinGroup", version, **fields | {"MemberId": reply["MemberId"]})
        if reply["ErrorCode"] != 0:
            return reply | {"MemberId": "any"}
        self.classic[group] = reply["MemberId"], reply["GenerationId"]
        self.ids[f"the member of {group}"] = reply["MemberId"]
        if kind == "consumer":
            # A stated difference: what a member owns if its group changes its protocol before this.
            fields |= {"MemberId": reply["MemberId"], "GenerationId": reply["GenerationId"]}
            given = [{"MemberId": reply["MemberId"], "Assignment": assignment}]
            reply["Sync"] = self.client.ask("SyncGroup", 3, Assignments=given, **fields)
        return reply

    def join_classic(self):
        group = self.prefix + self.chance.choice(["classic", "mixed"])
        faults = [{"GroupId": ""}, {"SessionTimeoutMs": 1}, {"Protocols": []}, {"ProtocolType": ""}]
        fault = self.chance.choice([{}] * 8 + faults)
        version = self.version("JoinGroup", lowest=5 if group.endswith("mixed") else 0)
        return group, fault, "JoinGroup", version, self.comparable(self.send_join(group, version, **fault))

    def call_as_classic(self):
        group = self.group("classic", "mixed")
        name, generation = self.classic.get(group, ("stranger", 1))
        fields = {"GroupId": group, "MemberId": name, "GenerationId": generation}
        fields |= self.chance.choice([{}] * 4 + [{"MemberId": "stranger"}, {"GenerationId": 999}])
        api = self.chance.choice(["SyncGroup", "SyncGroup", "Heartbeat", "Heartbeat", "LeaveGroup"])
        kind, _, assignment = self.classic_protocol(group)
        rest = {"ProtocolType": kind, "ProtocolName": "p", "Members": [{"MemberId": fields["MemberId"]}]}
        rest["Assignments"] = [{"MemberId": name, "Assignment": assignment}]
        if api == "LeaveGroup" and fields["MemberId"] == name:
            self.classic.pop(group, None)
        return self.comparable(fields), self.ask(api, **fields, **rest)

    def caller(self):
        """A group, a member's id and an epoch, which may be wrong."""
        group, name, epoch, _ = self.member("new", "simple")
        name, epoch = self.classic.get(group, (name, epoch))
        if group.endswith("simple") or self.chance.random() < 0.2:
            return group, "", -1
        return group, name, epoch + self.chance.choice([0, 0, 0, 100])

    def commit(self):
        group, name, epoch = self.caller()
        if group.endswith("absent"):
            epoch = 5
        entry = {"PartitionIndex": self.chance.choice([0, 0, 1, 7]), "CommittedLeaderEpoch": 0}
        entry["CommittedOffset"] = self.chance.randrange(-1, 9)
        entry["CommittedMetadata"] = self.chance.choice([None, "", "note", "note", "x" * 5000])
        fields = {"GroupId": group, "MemberId": name, "GenerationIdOrMemberEpoch": epoch}
        topics = [{"Name": self.topic(), "Partitions": [entry]}]
        return self.comparable(fields), self.ask("OffsetCommit", Topics=topics, **fields)

    def fetch_offsets(self):
        group, name, epoch = self.caller()
        version = self.version("OffsetFetch")
        named = [{"Name": self.topic(), "PartitionIndexes": [0, 1, 7]}]
        topics = self.chance.choice([named, named, None if version >= 2 else named])
        asked = {"GroupId": group, "MemberId": name or None, "MemberEpoch": epoch, "Topics": topics}
        answer = self.ask("OffsetFetch", version, Groups=[asked], **asked)
        for refused in (one for one in answer[2].get("Groups", []) if one["ErrorCode"]):
            del refused["Topics"]  # A stated difference.
        return self.comparable(asked), answer

    def delete_offsets(self):
        group = self.group()
        entry = {"PartitionIndex": self.chance.choice([0, 1, 7])}
        return group, self.ask(
            "OffsetDelete", GroupId=group, Topics=[{"Name": self.topic(), "Partitions": [entry]}]
        )

    def describe(self):
        groups = [self.chance.choice([self.group("new")] * 9 + [""])]
        api = self.chance.choice(["DescribeGroups", "ConsumerGroupDescribe"])
        asked = {
            "Groups": groups,
            "GroupIds": groups,
            "IncludeAuthorizedOperations": self.chance.random() < 0.5,
        }
        answer = self.ask(api, **asked)
        [group] = answer[2]["Groups"]
        for member in group["Members"] if group["GroupState"].endswith("Rebalance") else []:
            del member["MemberAssignment"]  # A stated difference.
        return answer

    def list_groups(self):
        states = self.chance.choice([[], [], ["Stable"], ["empty", "Reconciling"], ["Sleeping"]])
        types = self.chance.choice([[], [], ["classic"], ["Consumer"], ["share"], ["odd"]])
        api, version, reply = self.ask("ListGroups", StatesFilter=states, TypesFilter=types)
        reply["Groups"] = [group for group in reply["Groups"] if group["GroupId"].startswith(self.prefix)]
        return states, types, api, version, reply

    def delete(self):
        answer = self.ask("DeleteGroups", GroupsNames=[self.chance.choice([self.group()] * 9 + [""])])
        self.anchor()
        return answer

    def anchor(self):
        """Gives each group an offset that stays, since klog may not know a group that has nothing."""
        topics = [{"Name": self.prefix + "anchor", "Partitions": [{}]}]
        for name in "simple", "new", "mixed", "classic":
            self.client.ask("OffsetCommit", 9, GroupId=self.prefix + name, Topics=topics)

    def run(self, steps):
        self.ids |= {name: self.create(self.prefix + name) for name in (*TOPICS, "anchor")}
        wait_until(lambda: self.client.ask("FindCoordinator", 3, Key="g")["ErrorCode"] == 0)
        wait_until(lambda: self.client.ask("ListGroups", 0)["ErrorCode"] == 0)
        self.anchor()
        kinds = [self.heartbeat] * 6 + [
            self.commit,
            self.fetch_offsets,
            self.describe,
            self.call_as_classic,
        ] * 2
        kinds += [
            self.heartbeat_wrongly,
            self.join_classic,
            self.delete_offsets,
            self.list_groups,
            self.delete,
        ]
        self.print_steps(kinds, steps)


if __name__ == "__main__":
    GroupRequests(*sys.argv[1:]).run(1000)
