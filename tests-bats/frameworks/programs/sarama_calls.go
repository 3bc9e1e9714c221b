// Usage: sarama_calls BROKER VERSION
//
// Makes sarama's admin and transactional calls on an empty server, as a client for that version of Kafka.
// It prints each result that is not the expected one, and then exits with 1.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

var brokers = os.Args[1:2]
var admin sarama.TransactionClusterAdmin
var status = 0

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// code is Kafka's number of an error, since the words are each server's own.
func code(err error) any {
	var known sarama.KError
	if err == nil || errors.As(err, &known) {
		return int(known)
	}
	return err
}

func all(values ...any) any { return values }

func expect(name string, actual any, expected string) {
	if fmt.Sprint(actual) != expected {
		fmt.Printf("%s: expected %s, got %v\n", name, expected, actual)
		status = 1
	}
}

// await repeats a call that only reads, since Kafka's brokers learn of a change after its answer.
func await(name string, read func() any, expected string) {
	attempt := func() (result any) {
		defer func() {
			if failure := recover(); failure != nil {
				result = failure
			}
		}()
		return read()
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if fmt.Sprint(attempt()) == expected {
			return
		}
	}
	expect(name, attempt(), expected)
}

func newConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Version = must(sarama.ParseKafkaVersion(os.Args[2]))
	config.Metadata.AllowAutoTopicCreation = false
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	return config
}

func text(value string) *string { return &value }

func createTopic(name string, replicas int16, settings map[string]*string, validateOnly bool) any {
	detail := sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: replicas, ConfigEntries: settings}
	return code(admin.CreateTopic(name, &detail, validateOnly))
}

func describeTopic(name string) func() any {
	return func() any {
		topic := must(admin.DescribeTopics([]string{name}))[0]
		return all(code(topic.Err), len(topic.Partitions))
	}
}

func ownSettings() any {
	found := map[string]string{}
	for _, entry := range must(admin.DescribeConfig(sarama.ConfigResource{Type: sarama.TopicResource, Name: "t"})) {
		if entry.Source == sarama.SourceTopic {
			found[entry.Name] = entry.Value
		}
	}
	return found
}

func topics() {
	expect("create", createTopic("t", 1, map[string]*string{"retention.ms": text("5000000")}, false), "0")
	expect("create again", createTopic("t", 1, nil, false), "36")
	expect("only validate", createTopic("other", 1, nil, true), "0")
	expect("a bad name", createTopic("a/b", 1, nil, false), "17")
	expect("too many replicas", createTopic("other", 2, nil, false), "38")
	expect("a bad setting", createTopic("other", 1, map[string]*string{"retention.ms": text("soon")}, false), "40")
	await("created", describeTopic("t"), "[0 1]")
	await("not created", describeTopic("other"), "[3 0]")
	expect("grow", code(admin.CreatePartitions("t", 2, nil, false)), "0")
	expect("shrink", code(admin.CreatePartitions("t", 1, nil, false)), "37")
	await("grown", describeTopic("t"), "[0 2]")

	await("settings", ownSettings, "map[retention.ms:5000000]")
	replacement := map[string]*string{"max.message.bytes": text("70000")}
	expect("replace settings", code(admin.AlterConfig(sarama.TopicResource, "t", replacement, false)), "0")
	await("replaced settings", ownSettings, "map[max.message.bytes:70000]")
	expect("change settings", code(admin.IncrementalAlterConfig(sarama.TopicResource, "t",
		map[string]sarama.IncrementalAlterConfigsEntry{
			"max.message.bytes": {Operation: sarama.IncrementalAlterConfigsOperationDelete},
			"segment.ms":        {Operation: sarama.IncrementalAlterConfigsOperationSet, Value: text("9000000")},
		}, false)), "0")
	await("changed settings", ownSettings, "map[segment.ms:9000000]")
}

func cluster() {
	nodes, controller, err := admin.DescribeCluster()
	expect("cluster", all(len(nodes), nodes[0].Addr() == brokers[0], nodes[0].ID() == controller, err), "[1 true true <nil>]")
	await("log directories", func() any {
		topic := must(admin.DescribeLogDirs([]int32{controller}))[controller][0].Topics[0]
		return all(topic.Topic, len(topic.Partitions))
	}, "[t 2]")
	elected := must(admin.ElectLeaders(sarama.PreferredElection, map[string][]int32{"t": {0, 7}}))["t"]
	expect("elect", all(code(elected[0].ErrorCode), code(elected[7].ErrorCode)), "[84 3]")
	expect("move nowhere", code(admin.AlterPartitionReassignments("t", [][]int32{{controller}, {controller}})), "0")
	expect("move to a stranger", code(admin.AlterPartitionReassignments("t", [][]int32{{77}})), "39")
	expect("moves", must(admin.ListPartitionReassignments("t", []int32{0, 1})), "map[]")

	entity := []sarama.QuotaEntityComponent{{EntityType: sarama.QuotaEntityClientID, MatchType: sarama.QuotaMatchExact, Name: "c"}}
	quotas := func() any {
		var found []map[string]float64
		for _, entry := range must(admin.DescribeClientQuotas(nil, false)) {
			found = append(found, entry.Values)
		}
		return found
	}
	expect("set a quota", code(admin.AlterClientQuotas(entity, sarama.ClientQuotasOp{Key: "producer_byte_rate", Value: 1000}, false)), "0")
	await("quotas", quotas, "[map[producer_byte_rate:1000]]")
	expect("remove a quota", code(admin.AlterClientQuotas(entity, sarama.ClientQuotasOp{Key: "producer_byte_rate", Remove: true}, false)), "0")
	await("no quotas", quotas, "[]")

	added := must(admin.UpsertUserScramCredentials([]sarama.AlterUserScramCredentialsUpsert{
		{Name: "ann", Mechanism: sarama.SCRAM_MECHANISM_SHA_512, Iterations: 4096, Salt: []byte("salt"), Password: []byte("word")}}))
	expect("add a user", code(added[0].ErrorCode), "0")
	await("user", func() any {
		return *must(admin.DescribeUserScramCredentials([]string{"ann"}))[0].CredentialInfos[0]
	}, "{SCRAM-SHA-512 4096}")
	for _, expected := range []string{"0", "91"} {
		removed := must(admin.DeleteUserScramCredentials([]sarama.AlterUserScramCredentialsDelete{
			{Name: "ann", Mechanism: sarama.SCRAM_MECHANISM_SHA_512}}))
		expect("remove a user", code(removed[0].ErrorCode), expected)
	}
}

func newProducer() sarama.SyncProducer {
	config := newConfig()
	config.Net.MaxOpenRequests = 1
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Retry.Max = 100
	config.Producer.Transaction.ID = "one"
	config.Producer.Transaction.Timeout = 10 * time.Minute
	config.Producer.Transaction.Retry.Max = 600
	config.Metadata.Retry.Max = 100
	return must(sarama.NewSyncProducer(brokers, config))
}

// begin writes a record to both partitions, and the group's offset.
func begin(producer sarama.SyncProducer, value string, offset int64) {
	expect("begin", code(producer.BeginTxn()), "0")
	for partition := range int32(2) {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "t", Partition: partition, Value: sarama.StringEncoder(value)})
		expect("send "+value, code(err), "0")
	}
	offsets := map[string][]*sarama.PartitionOffsetMetadata{"t": {{Offset: offset, LeaderEpoch: -1, Metadata: &value}}}
	expect("add offsets", code(producer.AddOffsetsToTxn(offsets, "g")), "0")
}

func groupOffset() any {
	block := must(admin.ListConsumerGroupOffsets("g", map[string][]int32{"t": {0}})).GetBlock("t", 0)
	return all(block.Offset, block.Metadata)
}

func offset(at int64, isolation sarama.IsolationLevel) int64 {
	options := sarama.ListOffsetsOptions{IsolationLevel: isolation}
	return must(admin.ListOffsets(map[string]map[int32]int64{"t": {0: at}}, &options))["t"][0].Offset
}

func bounds() any {
	return all(offset(sarama.OffsetOldest, sarama.ReadUncommitted), offset(sarama.OffsetNewest, sarama.ReadCommitted),
		offset(sarama.OffsetNewest, sarama.ReadUncommitted))
}

func transaction() any {
	state := must(admin.DescribeTransactions([]string{"one"}))["one"]
	producer := must(admin.DescribeProducers(map[string][]int32{"t": {0}}))["t"][0].ActiveProducers[0]
	return all(state.TransactionState, len(state.Topics), producer.ProducerID == state.ProducerID, producer.CurrentTxnStartOffset,
		len(must(admin.ListTransactions([]string{"Ongoing"}, nil, -1))))
}

func transactions() {
	producer := newProducer()
	begin(producer, "committed", 1)
	await("while open", bounds, "[0 0 1]")
	await("an open transaction", transaction, "[Ongoing 1 true 0 1]")
	expect("commit", code(producer.CommitTxn()), "0")
	await("after the commit", bounds, "[0 2 2]")
	await("a committed transaction", transaction, "[CompleteCommit 0 true -1 0]")
	await("a committed offset", groupOffset, "[1 committed]")

	begin(producer, "aborted", 2)
	expect("abort", code(producer.AbortTxn()), "0")
	await("an aborted transaction", transaction, "[CompleteAbort 0 true -1 0]")

	begin(producer, "fenced", 3)
	successor := newProducer()
	expect("commit when fenced", code(producer.CommitTxn()), "90")
	await("the same offset", groupOffset, "[1 committed]")
	begin(successor, "succeeded", 4)
	expect("commit as the successor", code(successor.CommitTxn()), "0")
	await("the successor's offset", groupOffset, "[4 succeeded]")

	consumer := must(sarama.NewConsumer(brokers, newConfig()))
	for partition := range int32(2) {
		messages := must(consumer.ConsumePartition("t", partition, sarama.OffsetOldest)).Messages()
		for _, expected := range []string{"[0 committed]", "[6 succeeded]"} {
			message := <-messages
			expect("consume", all(message.Offset, string(message.Value)), expected)
		}
	}
}

func groups() {
	names := func() any { return slices.Sorted(maps.Keys(must(admin.ListConsumerGroups()))) }
	await("groups", names, "[g]")
	group := must(admin.DescribeConsumerGroups([]string{"g"}))[0]
	expect("group", all(code(group.Err), group.State, len(group.Members)), "[0 Empty 0]")
	offsets := map[string]map[int32]sarama.OffsetAndMetadata{"t": {0: {Offset: 7, Metadata: "set", LeaderEpoch: -1}}}
	expect("set an offset", code(must(admin.AlterConsumerGroupOffsets("g", offsets, nil)).Errors["t"][0]), "0")
	await("the set offset", groupOffset, "[7 set]")
	left := must(admin.RemoveMemberFromConsumerGroup("g", []string{"nobody"}))
	expect("remove a stranger", all(code(left.Err), code(left.Members[0].Err)), "[0 25]")
	expect("delete an offset", code(admin.DeleteConsumerGroupOffset("g", "t", 0)), "0")
	await("no offset", groupOffset, "[-1 ]")
	expect("delete an unknown group", code(admin.DeleteConsumerGroup("other")), "69")
	expect("delete the group", code(admin.DeleteConsumerGroup("g")), "0")
	await("no groups", names, "[]")
}

func deletions() {
	expect("trim", code(admin.DeleteRecords("t", map[int32]int64{0: 3})), "0")
	await("trimmed", bounds, "[3 8 8]")
	expect("trim beyond the end", code(admin.DeleteRecords("t", map[int32]int64{0: 9})), "1")
	expect("delete", code(admin.DeleteTopic("t")), "0")
	expect("delete again", code(admin.DeleteTopic("t")), "3")
	await("deleted", describeTopic("t"), "[3 0]")
}

func main() {
	admin = must(sarama.NewClusterAdmin(brokers, newConfig())).(sarama.TransactionClusterAdmin)
	topics()
	cluster()
	transactions()
	groups()
	deletions()
	os.Exit(status)
}
