"""Usage: rdkafka_admin.py BROKER

Makes confluent-kafka's admin calls on an empty server. It prints each result that is not the expected one,
and then exits with 1.
"""

import sys
import time

import confluent_kafka as kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition, admin

SETTINGS = {"bootstrap.servers": sys.argv[1]}
client = admin.AdminClient(SETTINGS)
failures = []


def result(futures):
    """Of a call about one thing. An error gives its code, since the words are each server's own."""
    try:
        return (next(iter(futures.values())) if isinstance(futures, dict) else futures).result()
    except KafkaException as failure:
        return failure.args[0].code()


def expect(name, actual, expected):
    if actual != expected:
        failures.append(name)
        print(f"{name}: expected {expected!r}, got {actual!r}", flush=True)


def wait_for(name, call, pick, expected):
    """Repeats a call that only reads, since Kafka's brokers learn of a change after its answer."""
    deadline = time.monotonic() + 30
    while True:
        answer = result(call())
        actual = answer if isinstance(answer, int) else pick(answer)
        if actual == expected or time.monotonic() > deadline:
            return expect(name, actual, expected)
        time.sleep(0.05)


def create(name, replicas=1, config=None, **options):
    return result(client.create_topics([admin.NewTopic(name, 1, replicas, config=config or {})], **options))


def describe_topic():
    return client.describe_topics(kafka.TopicCollection(["t"]), include_authorized_operations=True)


def names(members):
    return " ".join(sorted(member.name for member in members))


def topics():
    expect("create", create("t", config={"retention.ms": "5000000"}), None)
    expect("create again", create("t"), KafkaError.TOPIC_ALREADY_EXISTS)
    expect("only validate", create("other", validate_only=True), None)
    expect("a bad name", create("a/b"), KafkaError.TOPIC_EXCEPTION)
    expect("too many replicas", create("other", 2), KafkaError.INVALID_REPLICATION_FACTOR)
    expect("an unknown setting", create("other", config={"no.such": "1"}), KafkaError.INVALID_CONFIG)
    for count, expected in ((2, None), (1, KafkaError.INVALID_PARTITIONS)):
        expect("partitions", result(client.create_partitions([admin.NewPartitions("t", count)])), expected)
    wait_for("grown", describe_topic, lambda topic: [len(one.isr) for one in topic.partitions], [1, 1])
    expect(
        "operations on a topic",
        names(result(describe_topic()).authorized_operations),
        "ALTER ALTER_CONFIGS CREATE DELETE DESCRIBE DESCRIBE_CONFIGS READ WRITE",
    )
    expect("topics", list(client.list_topics().topics), ["t"])


def settings():
    def resource(**changes):
        return [admin.ConfigResource(admin.ResourceType.TOPIC, "t", **changes)]

    def expect_own(expected):
        def own(entries):
            source = admin.ConfigSource.DYNAMIC_TOPIC_CONFIG.value
            return {name: entry.value for name, entry in entries.items() if entry.source == source}

        wait_for("settings", lambda: client.describe_configs(resource()), own, expected)

    def change(operation, name, value):
        entry = admin.ConfigEntry(name, value, incremental_operation=admin.AlterConfigOpType[operation])
        return result(client.incremental_alter_configs(resource(incremental_configs=[entry])))

    expect_own({"retention.ms": "5000000"})
    expect("replace", result(client.alter_configs(resource(set_config={"segment.ms": "9000000"}))), None)
    expect("append", change("APPEND", "cleanup.policy", "compact"), None)
    expect_own({"segment.ms": "9000000", "cleanup.policy": "delete,compact"})
    expect("subtract", change("SUBTRACT", "cleanup.policy", "compact"), None)
    expect("delete", change("DELETE", "segment.ms", None), None)
    expect("append to a number", change("APPEND", "retention.ms", "1"), KafkaError.INVALID_CONFIG)
    expect_own({"cleanup.policy": "delete"})


def cluster():
    found = result(client.describe_cluster(include_authorized_operations=True))
    expect("brokers", [f"{node.host}:{node.port}" for node in found.nodes], sys.argv[1:])
    expect("controller", found.controller.id, found.nodes[0].id)
    expect(
        "operations on the cluster",
        names(found.authorized_operations),
        "ALTER ALTER_CONFIGS CLUSTER_ACTION CREATE DESCRIBE DESCRIBE_CONFIGS IDEMPOTENT_WRITE",
    )
    (elected,) = result(client.elect_leaders(kafka.ElectionType.PREFERRED, [TopicPartition("t", 0)])).values()
    expect("elect", elected.code(), KafkaError.ELECTION_NOT_NEEDED)

    rule = ("topic", "t", "literal", "User:ann", "*", "read", "allow")
    disabled = KafkaError.SECURITY_DISABLED
    expect("add a rule", result(client.create_acls([admin.AclBinding(*rule)])), disabled)
    expect("remove rules", result(client.delete_acls([admin.AclBindingFilter(*rule)])), disabled)


def users():
    mechanism = admin.ScramMechanism.SCRAM_SHA_256

    def add(iterations):
        user = admin.UserScramCredentialUpsertion(
            "ann", admin.ScramCredentialInfo(mechanism, iterations), b"x"
        )
        return result(client.alter_user_scram_credentials([user]))

    def expect_user(expected):
        def iterations(user):
            return [(info.mechanism, info.iterations) for info in user.scram_credential_infos]

        wait_for("user", lambda: client.describe_user_scram_credentials(["ann"]), iterations, expected)

    expect("a weak credential", add(10), KafkaError.UNACCEPTABLE_CREDENTIAL)
    expect("add a user", add(8192), None)
    expect_user([(mechanism, 8192)])
    deletion = admin.UserScramCredentialDeletion("ann", mechanism)
    expect("remove a user", result(client.alter_user_scram_credentials([deletion])), None)
    expect_user(KafkaError.RESOURCE_NOT_FOUND)


def offsets():
    def expect_offset(spec, expected):
        def call():
            return client.list_offsets({TopicPartition("t", 0): spec})

        wait_for(type(spec).__name__, call, lambda found: (found.offset, found.timestamp), expected)

    now = int(time.time() * 1000)
    producer = kafka.Producer(SETTINGS | {"enable.idempotence": True})
    for age in (30, 20, 0, 10):
        producer.produce("t", "value", partition=0, timestamp=now - age)
    assert producer.flush(120) == 0
    expect_offset(admin.OffsetSpec.latest(), (4, -1))
    expect_offset(admin.OffsetSpec.max_timestamp(), (2, now))
    expect_offset(admin.OffsetSpec.for_timestamp(now - 25), (1, now - 20))
    expect_offset(admin.OffsetSpec.for_timestamp(now + 1), (-1, -1))
    expect("trim", result(client.delete_records([TopicPartition("t", 0, 1)])).low_watermark, 1)
    expect(
        "trim too far",
        result(client.delete_records([TopicPartition("t", 0, 9)])),
        KafkaError.OFFSET_OUT_OF_RANGE,
    )
    expect_offset(admin.OffsetSpec.earliest(), (1, -1))


def group(protocol, assignor):
    def expect_group(expected):
        def summary(found):
            held = [len(member.assignment.topic_partitions) for member in found.members]
            return found.state.name, found.type.name.lower(), held

        wait_for(protocol, lambda: client.describe_consumer_groups([protocol]), summary, expected)

    def expect_offsets(expected):
        def call():
            return client.list_consumer_group_offsets([kafka.ConsumerGroupTopicPartitions(protocol)])

        wait_for("offsets", call, lambda found: [one.offset for one in found.topic_partitions], expected)

    def set_offset():
        request = kafka.ConsumerGroupTopicPartitions(protocol, [TopicPartition("t", 0, 3)])
        answer = result(client.alter_consumer_group_offsets([request]))
        return answer if isinstance(answer, int) else answer.topic_partitions[0].error

    reading = {"auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = kafka.Consumer(SETTINGS | reading | {"group.id": protocol, "group.protocol": protocol})
    consumer.subscribe(["t"])
    consumer.commit(consumer.poll(120), asynchronous=False)
    expect_group(("STABLE", protocol, [2]))
    expect("assignor", result(client.describe_consumer_groups([protocol])).partition_assignor, assignor)
    for kind in (kafka.ConsumerGroupType.CLASSIC, kafka.ConsumerGroupType.CONSUMER):
        listed = result(client.list_consumer_groups(types={kind}, states={kafka.ConsumerGroupState.STABLE}))
        expect("list", [one.group_id for one in listed.valid], [protocol] * (kind.name.lower() == protocol))
    expect("set a member's offset", set_offset(), KafkaError.UNKNOWN_MEMBER_ID)
    expect_offsets([2])
    expect("delete early", result(client.delete_consumer_groups([protocol])), KafkaError.NON_EMPTY_GROUP)

    consumer.close()
    expect_group(("EMPTY", protocol, []))
    expect("set an offset", set_offset(), None)
    expect_offsets([3])
    for expected in (None, KafkaError.GROUP_ID_NOT_FOUND):
        expect("delete the group", result(client.delete_consumer_groups([protocol])), expected)
    expect_offsets([])


def deletion():
    for expected in (None, KafkaError.UNKNOWN_TOPIC_OR_PART):
        expect("delete the topic", result(client.delete_topics(["t"])), expected)
    wait_for("deleted", describe_topic, str, KafkaError.UNKNOWN_TOPIC_OR_PART)


if __name__ == "__main__":
    topics()
    settings()
    cluster()
    users()
    offsets()
    group("classic", "range")
    group("consumer", "uniform")
    deletion()
    sys.exit(bool(failures))
