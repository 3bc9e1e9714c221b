#!/usr/bin/env bats
# Files that Java itself has written, with the settings that Kafka's own clients have.

load kafka
load ../server
load ../topics
load ../security

@test "a file from Properties.store with all defaults of Kafka's consumer and producer works as it is" {
  configure_security
  klog-append data/t <<<hello
  klog-cluster user add data admin <<<'é😀 =:#!\ x'
  start_server data --config server.conf
  cat >Store.java <<'JAVA'
import java.util.*;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

public class Store {
  public static void main(String[] arguments) throws Exception {
    Properties all = new Properties();
    for (ConfigDef definition : List.of(ConsumerConfig.configDef(), ProducerConfig.configDef())) {
      for (ConfigDef.ConfigKey key : definition.configKeys().values()) {
        if (key.hasDefault() && key.defaultValue != null)
          all.put(key.name, ConfigDef.convertToString(key.defaultValue, key.type));
      }
    }
    all.put("security.protocol", "SASL_SSL");
    all.put("ssl.truststore.type", "PEM");
    all.put("ssl.truststore.certificates", java.nio.file.Files.readString(java.nio.file.Path.of("ca.pem")));
    all.put("sasl.mechanism", "PLAIN");
    all.put("sasl.jaas.config", "org.apache.kafka.common.security.plain.PlainLoginModule required\n"
        + "\tusername=\"admin\" password=\"\u00e9\ud83d\ude00 =:#!\\\\ x\";");
    all.store(new java.io.FileOutputStream("client.properties"), "Caf\u00e9");
  }
}
JAVA
  kafka java Store.java
  assert_read hello "$KAFKA_URL/t" --config client.properties
}
