import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;

/**
 * Usage: WordCount BROKER STATE_DIRECTORY [NAME=VALUE...]. Counts the words of the topic `lines` into the topic
 * `counts`.
 */
public class WordCount {
  public static void main(String[] arguments) {
    var builder = new StreamsBuilder();
    builder.<String, String>stream("lines")
        .flatMapValues(line -> Arrays.asList(line.split(" ")))
        .groupBy((key, word) -> word)
        .count()
        .toStream()
        .mapValues(count -> count.toString())
        .to("counts");
    var settings = new HashMap<String, Object>(Map.of(
        "application.id", "word-count",
        "bootstrap.servers", arguments[0],
        "state.dir", arguments[1],
        "commit.interval.ms", "100",
        // The second run then takes the place of the first without waiting for its session to end.
        "group.instance.id", "only",
        "default.key.serde", Serdes.StringSerde.class,
        "default.value.serde", Serdes.StringSerde.class));
    for (int i = 2; i < arguments.length; i++) settings.put(arguments[i].split("=")[0], arguments[i].split("=")[1]);
    var streams = new KafkaStreams(builder.build(), new StreamsConfig(settings));
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }
}
