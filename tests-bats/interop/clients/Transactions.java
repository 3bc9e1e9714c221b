import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Usage: Transactions BROKERS scenarios|copy. The twin of rdkafka_transactions.py, which describes the commands.
 * Java's client takes the protocol that raises the epoch with each transaction, and librdkafka the older one.
 */
public class Transactions {
  static final List<TopicPartition> PARTITIONS = List.of(new TopicPartition("t", 0), new TopicPartition("t", 1));
  static String brokers;

  public static void main(String[] arguments) {
    brokers = arguments[0];
    try {
      if (arguments[1].equals("copy")) copy();
      else scenarios();
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  static KafkaProducer<String, String> producer(String id, int timeoutMs) {
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "transactional.id", id,
        "transaction.timeout.ms", timeoutMs, "retry.backoff.max.ms", 200, "reconnect.backoff.max.ms", 200);
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    return producer;
  }

  static KafkaConsumer<String, String> consumer() {
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "group.id", "java",
        "isolation.level", "read_committed", "enable.auto.commit", false, "auto.offset.reset", "earliest",
        "fetch.max.wait.ms", 50, "reconnect.backoff.max.ms", 200);
    return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }

  static void begin(KafkaProducer<String, String> producer, String value) throws Exception {
    producer.beginTransaction();
    for (var partition : PARTITIONS) producer.send(new ProducerRecord<>("t", partition.partition(), null, value)).get();
  }

  static void expect(Object actual, Object expected) {
    if (!actual.equals(expected)) throw new AssertionError("got " + actual + ", expected " + expected);
  }

  static void expectFailure(Runnable call, Class<?>... kinds) {
    try {
      call.run();
    } catch (KafkaException error) {
      for (Throwable cause = error; cause != null; cause = cause.getCause()) {
        for (var kind : kinds) if (kind.isInstance(cause)) return;
      }
      throw error;
    }
    throw new AssertionError("the call has succeeded");
  }

  /** The next records are this value, once in each partition. */
  static void expectNext(KafkaConsumer<String, String> consumer, String value) {
    var values = new ArrayList<String>();
    while (values.size() < PARTITIONS.size()) consumer.poll(Duration.ofSeconds(1)).forEach(r -> values.add(r.value()));
    expect(values, List.of(value, value));
  }

  static void scenarios() throws Exception {
    var first = PARTITIONS.get(0);
    var consumer = consumer();
    consumer.assign(PARTITIONS);
    var producer = producer("one", 600_000);

    begin(producer, "committed");
    producer.sendOffsetsToTransaction(Map.of(first, new OffsetAndMetadata(0)), consumer.groupMetadata());
    expect(consumer.endOffsets(PARTITIONS).get(first), 0L);
    expectFailure(() -> consumer.committed(Set.of(first), Duration.ofMillis(300)), TimeoutException.class);
    producer.commitTransaction();
    expectNext(consumer, "committed");

    begin(producer, "aborted");
    producer.sendOffsetsToTransaction(Map.of(first, new OffsetAndMetadata(99)), consumer.groupMetadata());
    producer.abortTransaction();
    expect(consumer.committed(Set.of(first)).get(first).offset(), 0L);

    begin(producer, "fenced");
    var successor = producer("one", 600_000);
    expectFailure(producer::commitTransaction, ProducerFencedException.class, InvalidProducerEpochException.class);
    begin(successor, "succeeded");
    successor.sendOffsetsToTransaction(Map.of(first, new OffsetAndMetadata(7)), consumer.groupMetadata());
    successor.commitTransaction();
    expectNext(consumer, "succeeded");
    expect(consumer.committed(Set.of(first)).get(first).offset(), 7L);

    var slow = producer("slow", 3000);
    slow.beginTransaction();
    slow.send(new ProducerRecord<>("t", 0, null, "expired")).get();
    begin(successor, "last");
    successor.commitTransaction();
    expectNext(consumer, "last");
    expectFailure(slow::commitTransaction, ProducerFencedException.class, InvalidProducerEpochException.class,
        InvalidTxnStateException.class);
  }

  /** Any failure ends the program: a client must get through a failover by its own retries. */
  static void copy() {
    var producer = producer("java", 600_000);
    var consumer = consumer();
    consumer.assign(consumer.partitionsFor("t").stream().map(p -> new TopicPartition("t", p.partition())).toList());
    for (int round = 1; ; ) {
      var records = consumer.poll(Duration.ofSeconds(1));
      if (records.isEmpty()) continue;
      producer.beginTransaction();
      var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
      for (var record : records) {
        producer.send(new ProducerRecord<>("java", record.value(), record.value()));
        offsets.put(new TopicPartition("t", record.partition()), new OffsetAndMetadata(record.offset() + 1));
      }
      producer.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
      if (round++ % 5 != 0) {
        producer.commitTransaction();
        continue;
      }
      producer.flush();
      producer.abortTransaction();
      var committed = consumer.committed(consumer.assignment());
      for (var partition : consumer.assignment()) {
        consumer.seek(partition, committed.get(partition) == null ? 0 : committed.get(partition).offset());
      }
    }
  }
}
