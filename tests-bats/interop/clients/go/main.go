// Usage: clients franz-go|sarama BROKER COMMAND, with the commands of python_clients.py.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const heartbeat = 100 * time.Millisecond
const lastOffset = 6

var retention = "123456789"
var settings = map[string]*string{"retention.ms": &retention}
var forever = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func lines() []string { return strings.Fields(string(must(io.ReadAll(os.Stdin)))) }

func start() int64 { return must(strconv.ParseInt(os.Args[4], 10, 64)) }

func printOffset(offset int64) {
	fmt.Println(offset)
	if offset == lastOffset {
		os.Exit(0)
	}
}

func withFranz(broker, command string) {
	options := []kgo.Opt{kgo.SeedBrokers(broker)}
	if command == "consume" {
		options = append(options, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.HeartbeatInterval(heartbeat))
	}
	if command == "gaps" {
		from := map[string]map[int32]kgo.Offset{"t": {0: kgo.NewOffset().At(start())}}
		options = append(options, kgo.ConsumePartitions(from), kgo.FetchMaxPartitionBytes(1))
	}
	client := must(kgo.NewClient(options...))
	admin := kadm.NewClient(client)
	switch command {
	case "create":
		must(admin.CreateTopic(forever, 4, 1, settings, "t"))
		for _, setting := range must(admin.DescribeTopicConfigs(forever, "t"))[0].Configs {
			if setting.Key == "retention.ms" {
				fmt.Println(*setting.Value)
			}
		}
	case "produce":
		var records []*kgo.Record
		for _, line := range lines() {
			records = append(records, &kgo.Record{Topic: "t", Key: []byte(line), Value: []byte(line)})
		}
		check(client.ProduceSync(forever, records...).FirstErr())
	case "consume":
		for {
			client.PollFetches(forever).EachRecord(func(record *kgo.Record) { fmt.Println(string(record.Value)) })
		}
	case "gaps":
		for {
			client.PollFetches(forever).EachRecord(func(record *kgo.Record) { printOffset(record.Offset) })
		}
	default:
		fmt.Println(strings.Join(must(admin.ListGroups(forever)).Groups(), " "))
		must(admin.DeleteTopic(forever, "t"))
	}
}

type printer struct{}

func (printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }
func (printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Println(string(message.Value))
		session.MarkMessage(message, "")
	}
	return nil
}

func withSarama(broker, command string) {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.Heartbeat.Interval = heartbeat
	if command == "gaps" {
		config.Consumer.Fetch.Default = 1
	}
	client := must(sarama.NewClient([]string{broker}, config))
	admin := must(sarama.NewClusterAdminFromClient(client))
	switch command {
	case "create":
		check(admin.CreateTopic("t", &sarama.TopicDetail{NumPartitions: 4, ReplicationFactor: 1, ConfigEntries: settings}, false))
		fmt.Println(*must(admin.ListTopics())["t"].ConfigEntries["retention.ms"])
	case "produce":
		var messages []*sarama.ProducerMessage
		for _, line := range lines() {
			text := sarama.StringEncoder(line)
			messages = append(messages, &sarama.ProducerMessage{Topic: "t", Key: text, Value: text})
		}
		check(must(sarama.NewSyncProducerFromClient(client)).SendMessages(messages))
	case "consume":
		group := must(sarama.NewConsumerGroupFromClient("g", client))
		for {
			check(group.Consume(forever, []string{"t"}, printer{}))
		}
	case "gaps":
		consumer := must(sarama.NewConsumerFromClient(client))
		for message := range must(consumer.ConsumePartition("t", 0, start())).Messages() {
			printOffset(message.Offset)
		}
	default:
		for group := range must(admin.ListConsumerGroups()) {
			fmt.Println(group)
		}
		check(admin.DeleteTopic("t"))
	}
}

func main() {
	map[string]func(string, string){"franz-go": withFranz, "sarama": withSarama}[os.Args[1]](os.Args[2], os.Args[3])
}
