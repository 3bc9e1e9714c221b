import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.kafka.bolt.KafkaBolt;
import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/** Usage: StormJob BROKERS. Two spouts of the group `storm` read the topic `in`, and a bolt writes `out` in capitals. */
public class StormJob {
  public static void main(String[] arguments) throws Exception {
    var reading = KafkaSpoutConfig.builder(arguments[0], "in")
        .setProp("group.id", "storm")
        .setProp("isolation.level", "read_committed")
        .setOffsetCommitPeriodMs(200)
        .setRecordTranslator(
            record -> List.<Object>of(record.key(), record.value().toUpperCase()), new Fields("key", "message"))
        .build();
    var writing = new Properties();
    writing.put("bootstrap.servers", arguments[0]);
    writing.put("key.serializer", StringSerializer.class.getName());
    writing.put("value.serializer", StringSerializer.class.getName());

    var topology = new TopologyBuilder();
    topology.setSpout("spout", new KafkaSpout<>(reading), 2);
    topology.setBolt("bolt", new KafkaBolt<String, String>().withProducerProperties(writing).withTopicSelector("out"))
        .shuffleGrouping("spout");
    var config = new Config();
    // A tuple that times out on a busy machine would be written twice.
    config.setMessageTimeoutSecs(600);
    new LocalCluster().submitTopology("copy", config, topology.createTopology());
    Thread.currentThread().join();
  }
}
