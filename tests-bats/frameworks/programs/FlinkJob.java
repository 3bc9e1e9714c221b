import java.io.File;
import java.util.Map;
import java.util.Scanner;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Usage: FlinkJob BROKERS [SNAPSHOT]. Copies the topic `in` exactly once and in capitals to `incrementing` and to
 * `pooling`, which stand for the sink's two ways to name transactions. It ends at the job's first failure.
 *
 * <p>The input lines `checkpoint` and `savepoint` take such a snapshot, and print its path. There are no others.
 */
public class FlinkJob {
  static final String SNAPSHOTS = new File("snapshots").getAbsoluteFile().toURI().toString();
  static final Configuration SETTINGS = Configuration.fromMap(Map.of(
      "execution.checkpointing.interval", "10000 d",
      "execution.checkpointing.dir", SNAPSHOTS,
      "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
      "restart-strategy.type", "none",
      "parallelism.default", "2",
      "rest.bind-port", "0",
      "rest.bind-address", "127.0.0.1",
      "jobmanager.bind-host", "127.0.0.1",
      "taskmanager.bind-host", "127.0.0.1"));

  static KafkaSink<String> sink(String brokers, TransactionNamingStrategy naming) {
    var topic = naming.name().toLowerCase();
    return KafkaSink.<String>builder()
        .setBootstrapServers(brokers)
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(topic)
        .setTransactionNamingStrategy(naming)
        // Its default of an hour is more than either server allows by default.
        .setProperty("transaction.timeout.ms", "900000")
        .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
            .setTopic(topic)
            .setKeySerializationSchema((String value) -> value.substring(value.indexOf('-') + 1).getBytes())
            .setValueSerializationSchema(new SimpleStringSchema())
            .build())
        .build();
  }

  static JobGraph job(String brokers) {
    var environment = StreamExecutionEnvironment.getExecutionEnvironment(SETTINGS);
    var source = KafkaSource.<String>builder()
        .setBootstrapServers(brokers)
        .setTopics("in")
        .setGroupId("flink")
        .setProperty("isolation.level", "read_committed")
        .setValueOnlyDeserializer(new SimpleStringSchema())
        .build();
    var values = environment.fromSource(source, WatermarkStrategy.noWatermarks(), "in").map(String::toUpperCase);
    for (var naming : TransactionNamingStrategy.values()) values.sinkTo(sink(brokers, naming));
    return environment.getStreamGraph().getJobGraph();
  }

  public static void main(String[] arguments) throws Exception {
    // The cluster's threads would outlive a failure of this one.
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    var job = job(arguments[0]);
    if (arguments.length > 1) job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(arguments[1]));
    var cluster = new MiniCluster(
        new MiniClusterConfiguration.Builder().setConfiguration(SETTINGS).setNumSlotsPerTaskManager(2).build());
    cluster.start();
    var id = cluster.submitJob(job).get().getJobID();
    cluster.requestJobResult(id).thenAccept(result -> {
      result.getSerializedThrowable().ifPresent(Throwable::printStackTrace);
      Runtime.getRuntime().halt(1);
    });
    for (var input = new Scanner(System.in); input.hasNextLine(); ) {
      var path = input.nextLine().equals("checkpoint")
          ? cluster.triggerCheckpoint(id)
          : cluster.triggerSavepoint(id, SNAPSHOTS, false, SavepointFormatType.CANONICAL);
      System.out.println(path.get());
    }
  }
}
