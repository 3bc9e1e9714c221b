// Kafka's Java clients at work. Each line of the input names a program and its arguments, parted by tabs.
// The program's output follows, and then the line "done". A failure ends the JVM.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.tools.ConsumerPerformance;
import org.apache.kafka.tools.ProducerPerformance;

public class Clients {
  public static void main(String[] unused) {
    try (var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null; System.out.println("done")) {
        String[] words = line.split("\t");
        run(words[0], Arrays.copyOfRange(words, 1, words.length));
      }
    } catch (Exception failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  static void run(String program, String[] arguments) throws Exception {
    switch (program) {
      case "producer-perf-test" -> ProducerPerformance.main(arguments);
      case "consumer-perf-test" -> ConsumerPerformance.main(arguments);
      case "latency" -> latency(arguments[0], arguments[1], lines(arguments[2]), Integer.parseInt(arguments[3]));
      case "one-by-one" ->
          oneByOne(arguments[0], arguments[1], lines(arguments[2]), Integer.parseInt(arguments[3]), arguments[4]);
      case "transactions" ->
          transactions(arguments[0], arguments[1], lines(arguments[2]), Integer.parseInt(arguments[3]));
      default -> throw new IllegalArgumentException(program);
    }
  }

  // Prints the median and the 99th percentile, in seconds, of the time until a consumer has a line. That time
  // counts from when the line was due, so a stall also counts for the lines that it holds back.
  static void latency(String address, String topic, List<String> lines, int perSecond) throws Exception {
    long intervalNs = 1_000_000_000L / perSecond;
    long[] delaysNs = new long[lines.size()];
    var text = new StringDeserializer();
    try (var producer = producer(address, "all");
        var consumer = new KafkaConsumer<>(Map.<String, Object>of("bootstrap.servers", address), text, text)) {
      var partition = new TopicPartition(topic, 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      producer.send(new ProducerRecord<>(topic, "both are connected")).get();
      consumer.poll(Duration.ofMinutes(1));

      long startNs = System.nanoTime();
      var sending = new FutureTask<Void>(() -> {
        for (int i = 0; i < lines.size(); i++) {
          for (long earlyNs; (earlyNs = startNs + i * intervalNs - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(earlyNs);
          }
          producer.send(new ProducerRecord<>(topic, lines.get(i)));
        }
        return null;
      });
      new Thread(sending).start();
      for (int next = 0; next < lines.size(); ) {
        var records = consumer.poll(Duration.ofMinutes(1));
        long nowNs = System.nanoTime();
        if (records.isEmpty()) throw new IllegalStateException("line " + next + " has not arrived");
        for (var record : records) {
          if (!record.value().equals(lines.get(next))) throw new IllegalStateException("line " + next + " is wrong");
          delaysNs[next] = nowNs - (startNs + next * intervalNs);
          next++;
        }
      }
      sending.get();
    }
    Arrays.sort(delaysNs);
    System.out.println(delaysNs[delaysNs.length / 2] / 1e9 + " " + delaysNs[delaysNs.length * 99 / 100] / 1e9);
  }

  // Prints the seconds that so many producers take to share the lines, each waiting for every acknowledgement.
  static void oneByOne(String address, String topic, List<String> lines, int count, String acks) throws Exception {
    var producers = new ArrayList<KafkaProducer<String, String>>();
    var shares = new ArrayList<Callable<Void>>();
    for (int number = 0; number < count; number++) {
      var producer = producer(address, acks);
      int first = number;
      int partition = number % producer.partitionsFor(topic).size();
      producers.add(producer);
      shares.add(() -> {
        for (int i = first; i < lines.size(); i += count) {
          producer.send(new ProducerRecord<>(topic, partition, null, lines.get(i))).get();
        }
        return null;
      });
    }
    var threads = Executors.newFixedThreadPool(count);
    long startNs = System.nanoTime();
    for (var share : threads.invokeAll(shares)) share.get();
    System.out.println((System.nanoTime() - startNs) / 1e9);
    threads.shutdown();
    producers.forEach(KafkaProducer::close);
  }

  // Prints the seconds that one producer takes to commit the lines, so many in each transaction.
  static void transactions(String address, String topic, List<String> lines, int size) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", address, "transactional.id", "bench");
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.partitionsFor(topic);
      long startNs = System.nanoTime();
      for (int first = 0; first < lines.size(); first += size) {
        producer.beginTransaction();
        for (String line : lines.subList(first, first + size)) producer.send(new ProducerRecord<>(topic, line));
        producer.commitTransaction();
      }
      System.out.println((System.nanoTime() - startNs) / 1e9);
    }
    // Kafka confirms a commit before it writes the marker. A new owner of the id waits for that.
    try (var successor = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      successor.initTransactions();
    }
  }

  static KafkaProducer<String, String> producer(String address, String acks) {
    Map<String, Object> settings = Map.of("bootstrap.servers", address, "acks", acks, "linger.ms", 0);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  static List<String> lines(String file) throws Exception {
    return Files.readAllLines(Path.of(file));
  }
}
