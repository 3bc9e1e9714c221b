import java.util.Scanner;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Usage: SparkJob BROKERS. For each line of input, a new streaming query goes on from the checkpoint, copies what the
 * topic `in` has to `out` with the values in capitals, and prints how many records it has read.
 */
public class SparkJob {
  public static void main(String[] arguments) throws Exception {
    var spark = SparkSession.builder().master("local[2]").config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1").config("spark.log.level", "WARN").getOrCreate();
    for (var input = new Scanner(System.in); input.hasNextLine(); input.nextLine()) {
      var query = spark.readStream().format("kafka")
          .option("kafka.bootstrap.servers", arguments[0])
          .option("kafka.isolation.level", "read_committed")
          .option("subscribe", "in")
          .option("startingTimestamp", 1)
          .option("includeHeaders", true)
          // So that some batches begin and end among aborted records.
          .option("maxOffsetsPerTrigger", 170)
          .load()
          .selectExpr("key", "upper(cast(value as string)) as value", "headers", "partition")
          .writeStream().format("kafka")
          .option("kafka.bootstrap.servers", arguments[0])
          .option("topic", "out")
          .option("checkpointLocation", "checkpoint")
          .trigger(Trigger.AvailableNow())
          .start();
      query.awaitTermination();
      long count = 0;
      for (var progress : query.recentProgress()) count += progress.numInputRows();
      System.out.println(count);
    }
  }
}
