import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Kafka's Java clients under remote control, so that a test can keep a transaction open and need not start a
 * JVM for each step. It takes the broker's address and settings for all clients, reads a command a line, with
 * tabs, and answers each with "ok" or an error. A producer whose name begins with "txn" is transactional.
 *
 * <pre>
 * create TOPIC PARTITIONS [NAME=VALUE...]
 * send TOPIC PRODUCER FILE           each line is KEY:VALUE
 * commit|abort TOPIC PRODUCER        waits for the marker in partition 0
 * consume TOPIC LEVEL OFFSET FILE    writes partition 0 as: offset timestamp key value
 * store TOPIC GROUP OFFSET           commits an offset for partition 0
 * pend TOPIC PRODUCER GROUP OFFSET   adds such a commit to the open transaction
 * </pre>
 */
public class Peer {
  private final Map<String, Object> common = new HashMap<>();
  private final Map<String, KafkaProducer<String, String>> producers = new HashMap<>();
  private final Set<String> inTransaction = new HashSet<>();

  Peer(String address, List<String> assignments) {
    common.put("bootstrap.servers", address);
    for (String assignment : assignments) common.put(assignment.split("=")[0], assignment.split("=", 2)[1]);
  }

  public static void main(String[] arguments) throws Exception {
    var peer = new Peer(arguments[0], List.of(arguments).subList(1, arguments.length));
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = commands.readLine()) != null; ) {
      try {
        peer.obey(line.split("\t"));
        System.out.println("ok");
      } catch (Exception error) {
        System.out.println(error.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  void obey(String[] words) throws Exception {
    var partition = new TopicPartition(words[1], 0);
    switch (words[0]) {
      case "create" -> create(words[1], Integer.parseInt(words[2]), List.of(words).subList(3, words.length));
      case "send" -> send(words[1], words[2], Path.of(words[3]));
      case "commit" -> end(partition, words[2], producers.get(words[2])::commitTransaction);
      case "abort" -> end(partition, words[2], producers.get(words[2])::abortTransaction);
      case "consume" -> consume(partition, words[2], Long.parseLong(words[3]), words[4]);
      case "store" -> store(partition, words[2], Long.parseLong(words[3]));
      case "pend" -> producers.get(words[2]).sendOffsetsToTransaction(
          Map.of(partition, new OffsetAndMetadata(Long.parseLong(words[4]))), new ConsumerGroupMetadata(words[3]));
      default -> throw new IllegalArgumentException(words[0]);
    }
  }

  Map<String, Object> settings(Map<String, Object> more) {
    var all = new HashMap<>(more);
    all.putAll(common);
    return all;
  }

  KafkaConsumer<String, String> consumer(Map<String, Object> more) {
    var all = settings(more);
    all.put("fetch.max.wait.ms", 10);
    return new KafkaConsumer<>(all, new StringDeserializer(), new StringDeserializer());
  }

  KafkaProducer<String, String> newProducer(String name) {
    var all = settings(Map.of("compression.type", "zstd", "transaction.timeout.ms", 600_000));
    // A partition that is just opening may refuse a first batch and take the second, and then never the first.
    all.put("max.in.flight.requests.per.connection", 1);
    if (name.startsWith("txn")) all.put("transactional.id", name);
    var producer = new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    if (name.startsWith("txn")) producer.initTransactions();
    return producer;
  }

  void create(String topic, int partitions, List<String> assignments) throws Exception {
    var configs = new HashMap<String, String>();
    for (String assignment : assignments) configs.put(assignment.split("=")[0], assignment.split("=", 2)[1]);
    try (var admin = Admin.create(settings(Map.of()))) {
      admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(configs))).all().get();
    }
  }

  void send(String topic, String name, Path lines) throws Exception {
    var producer = producers.computeIfAbsent(name, this::newProducer);
    if (name.startsWith("txn") && inTransaction.add(name)) producer.beginTransaction();
    var receipts = Files.readAllLines(lines).stream()
        .map(line -> line.split(":", 2))
        .map(fields -> producer.send(new ProducerRecord<>(topic, fields[0], fields[1])))
        .toList();
    for (var receipt : receipts) receipt.get();
  }

  /** The coordinator answers before it has written the marker. */
  void end(TopicPartition partition, String name, Runnable ending) throws Exception {
    try (var consumer = consumer(Map.of())) {
      var before = consumer.endOffsets(List.of(partition));
      ending.run();
      inTransaction.remove(name);
      while (consumer.endOffsets(List.of(partition)).equals(before)) Thread.sleep(5);
    }
  }

  void consume(TopicPartition partition, String level, long from, String file) throws Exception {
    try (var consumer = consumer(Map.of("isolation.level", "read_" + level)); var out = new PrintStream(file)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, from);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        for (var record : consumer.poll(Duration.ofMillis(50))) {
          out.println(record.offset() + " " + record.timestamp() + " " + record.key() + " " + record.value());
        }
      }
    }
  }

  void store(TopicPartition partition, String group, long offset) {
    try (var consumer = consumer(Map.of("group.id", group, "enable.auto.commit", false))) {
      consumer.commitSync(Map.of(partition, new OffsetAndMetadata(offset)));
    }
  }
}
