"""Usage: differences.py URL JAR kafka|klog.

Shows that the differences which docs/compatibility.md states for single requests are as it says, and that
klog refuses what it does not serve in the form of Kafka's schemas.
"""

import sys
import time

from client import expect, make_batch, wait_until
from schemas import SchemaClient, schema_in, versions_in

UNSERVED = ["CreateDelegationToken", "RenewDelegationToken", "ExpireDelegationToken"]
UNSERVED += ["DescribeDelegationToken", "DescribeQuorum", "UnregisterBroker", "AddRaftVoter"]
UNSERVED += ["RemoveRaftVoter", "GetTelemetrySubscriptions", "PushTelemetry", "ShareGroupHeartbeat"]
UNSERVED += ["ShareFetch", "ShareAcknowledge", "AlterShareGroupOffsets", "DeleteShareGroupOffsets"]
UNSERVED += ["StreamsGroupHeartbeat", "UpdateFeatures"]
UNSERVED_BY_GROUP = ["ShareGroupDescribe", "StreamsGroupDescribe", "DescribeShareGroupOffsets"]
UNSERVED_BY_PARTITION = [f"{verb}ShareGroupState" for verb in ("Initialize", "Read", "Write", "Delete")]
UNSERVED_BY_PARTITION += ["ReadShareGroupStateSummary"]

url, jar, server = sys.argv[1:]
client = SchemaClient(url, jar)


def create(name):
    """Returns the id, once the topic holds a record."""
    expect(client.create(name), 0)
    wait_until(lambda: client.produce(name, make_batch([b"v"]))[0] == 0)
    return client.ask("Metadata", 12, Topics=[{"Name": name}])["Topics"][0]["TopicId"]


def first_use_succeeds_at_once():
    return client.metadata("first-use", create=True)[0] == 0


def error_for_tomorrows_timestamp():
    create("future")
    return client.produce("future", make_batch([b"v"], time_ms=int(time.time() + 86_400) * 1000))[0]


def error_for_small_segments():
    return client.create("small", settings={"segment.bytes": "1000"})


def answers_for_a_repeated_resource():
    create("described")
    resource = {"ResourceType": 2, "ResourceName": "described", "ConfigurationKeys": None}
    return len(client.ask("DescribeConfigs", 4, Resources=[resource] * 2)["Results"])


def error_for_a_diverging_fetch():
    create("short")
    asked = {"FetchOffset": 5000, "LastFetchedEpoch": 0, "PartitionMaxBytes": 1000}
    reply = client.ask("Fetch", 12, Topics=[{"Topic": "short", "Partitions": [asked]}])
    return reply["Responses"][0]["Partitions"][0]["ErrorCode"]


def error_in_a_session_for_a_deleted_topic():
    topic_id = create("deleted")
    topics = [{"TopicId": topic_id, "Partitions": [{"PartitionMaxBytes": 1000}]}]
    session = client.ask("Fetch", 13, SessionEpoch=0, Topics=topics)["SessionId"]
    client.ask("DeleteTopics", 6, Topics=[{"TopicId": topic_id}], TimeoutMs=30_000)
    wait_until(lambda: client.metadata("deleted")[0] != 0)
    reply = client.ask("Fetch", 13, SessionId=session, SessionEpoch=1)
    return reply["Responses"][0]["Partitions"][0]["ErrorCode"]


for probe, in_kafka, in_klog in [
    (first_use_succeeds_at_once, False, True),
    (error_for_tomorrows_timestamp, 32, 0),
    (error_for_small_segments, 40, 0),
    (answers_for_a_repeated_resource, 2, 1),
    (error_for_a_diverging_fetch, 0, 1),
    (error_in_a_session_for_a_deleted_topic, 3, 100),
]:
    expect((probe.__name__, probe()), (probe.__name__, {"kafka": in_kafka, "klog": in_klog}[server]))


def refusals_in(reply, *names):
    """The values of `names` in each part of `reply` that has an error."""
    if isinstance(reply, list):
        return [refusal for part in reply for refusal in refusals_in(part, *names)]
    if not isinstance(reply, dict):
        return []
    if "ErrorCode" in reply:
        return [tuple(reply[name] for name in ("ErrorCode", *names))]
    return refusals_in(list(reply.values()), *names)


def check_refusal(api, expected, *names, **fields):
    for version in versions_in(schema_in(jar, f"{api}Request")["validVersions"]):
        reply = client.ask(api, version, **fields)
        expect((api, version, refusals_in(reply, *names)), (api, version, expected))
    return reply


if server == "klog":
    for api in UNSERVED:
        check_refusal(api, [(35,)])
    groups = [{"GroupId": "g", "Topics": None}, {"GroupId": "h", "Topics": [{"Partitions": [0]}]}]
    for api in UNSERVED_BY_GROUP:
        check_refusal(api, [(35, "g"), (35, "h")], "GroupId", GroupIds=["g", "h"], Groups=groups)
    partitions = [{"Partition": number, "StateBatches": [{}]} for number in (3, 5)]
    for api in UNSERVED_BY_PARTITION:
        topics = [{"TopicId": b"0123456789abcdef", "Partitions": partitions}]
        reply = check_refusal(api, [(35, 3), (35, 5)], "Partition", Topics=topics)
        expect(reply["Results"][0]["TopicId"], topics[0]["TopicId"])
