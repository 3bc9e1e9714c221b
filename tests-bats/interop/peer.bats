#!/usr/bin/env bats
# The other tests of this suite rely on scripts/kafka behaving like this.

load kafka

@test "Kafka keeps a record across a kill and a clean stop, and its tools print no log noise" {
  start_kafka
  kafka_client topics --create --topic greetings 2>>noise
  kafka_client console-producer --topic greetings <<<hello 2>>noise
  kill_kafka

  start_kafka
  run --separate-stderr kafka_client console-consumer --topic greetings --from-beginning --max-messages 1 \
    --timeout-ms 60000
  assert_output hello
  stop_kafka
  [[ -f kafka/data/.kafka_cleanshutdown ]]

  run kafka dump-log --print-data-log --files kafka/data/greetings-0/00000000000000000000.log
  assert_contains "$output" "payload: hello"
  assert_equal "$(<noise)" ""
}

@test "a broker that cannot start says why" {
  format_kafka
  run kafka start kafka num.partitions=many
  assert_status 1
  assert_contains "$output" "num.partitions"
}

@test "a Java source file runs on Kafka's class path" {
  cat >Hash.java <<'JAVA'
public class Hash {
  public static void main(String[] args) {
    System.out.println(org.apache.kafka.common.utils.Utils.murmur2(args[0].getBytes()));
  }
}
JAVA
  run kafka java Hash.java foobar
  assert_output -790332482
}
