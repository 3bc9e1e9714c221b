#!/usr/bin/env bats
# Kafka's own programs against a secured klog-serve, and klog's tools against a secured Kafka.

load kafka
load ../server
load ../topics
load ../security

setup() {
  enter_test
  configure_security
}

# java_settings USER MECHANISM: writes USER.properties.
java_settings() {
  local module=scram.ScramLoginModule
  [[ $2 != PLAIN ]] || module=plain.PlainLoginModule
  cat >"$1.properties" <<PROPERTIES
security.protocol=SASL_SSL
ssl.truststore.type=PEM
ssl.truststore.location=$PWD/ca.pem
sasl.mechanism=$2
sasl.jaas.config=org.apache.kafka.common.security.$module required username="$1" password="$1-secret";
PROPERTIES
}

# as_admin TOOL ARGUMENT...
as_admin() {
  kafka "$1" --bootstrap-server "$BROKER" --command-config admin.properties "${@:2}"
}

@test "the Java client connects by each mechanism, with what kafka-configs and kafka-acls have set up" {
  add_user data admin
  java_settings admin SCRAM-SHA-512
  start_server data --config server.conf
  for mechanism in SCRAM-SHA-256 SCRAM-SHA-512; do
    as_admin configs --alter --user shop --add-config "$mechanism=[password=shop-secret]"
  done
  assert_contains "$(klog-cluster user list data)" shop
  assert_contains "$(as_admin configs --describe --user shop)" SCRAM-SHA-512=iterations=
  as_admin acls --add --allow-principal User:shop --producer --consumer --topic shop. --group shop. \
    --resource-pattern-type prefixed

  for mechanism in SCRAM-SHA-256 SCRAM-SHA-512 PLAIN; do
    java_settings shop $mechanism
    kafka console-producer --bootstrap-server "$BROKER" --producer.config shop.properties --topic shop.t <<<$mechanism
  done
  run -0 --separate-stderr kafka console-consumer --bootstrap-server "$BROKER" --consumer.config shop.properties \
    --topic shop.t --group shop.g --from-beginning --max-messages 3 --timeout-ms 120000
  assert_output SCRAM-SHA-256 SCRAM-SHA-512 PLAIN

  assert_contains "$(as_admin acls --list)" 'principal=User:shop, host=*, operation=WRITE, permissionType=ALLOW'
  as_admin acls --remove --force --topic shop. --resource-pattern-type prefixed
  assert_equal "$(klog-cluster acl list data --json | jq -r .resource)" group
  run kafka console-consumer --bootstrap-server "$BROKER" --consumer.config shop.properties --topic shop.t \
    --group shop.g --timeout-ms 120000
  assert_contains "$output" 'Processed a total of 0 messages'
  wait_until has_logged "denied 'shop' from 127.0.0.1 describe on the topic 'shop.t'"
}

@test "the Java client connects with a certificate" {
  make_certificate shop ca
  start_server data -c ssl.keystore.location=server.pem -c ssl.truststore.location=ca.pem -c ssl.client.auth=required \
    -c super.users=User:CN=shop,O=Test -c login.timeout.ms=2m
  printf '%s\n' security.protocol=SSL ssl.{trust,key}store.type=PEM ssl.truststore.location=ca.pem \
    ssl.keystore.location=shop.pem >shop.properties
  kafka console-producer --bootstrap-server "$BROKER" --producer.config shop.properties --topic t <<<hello
  assert_equal "$(klog-read data/t)" hello
}

@test "klog's tools use and manage a Kafka that has TLS, SCRAM and access lists on" {
  local listener=listener.name.secure port
  port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  KLOG_KAFKA_EXTRA_LISTENER=SECURE://127.0.0.1:$port start_kafka \
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL \
    ssl.keystore.type=PEM "ssl.keystore.location=$PWD/server.pem" \
    $listener.sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512 \
    $listener.scram-sha-{256,512}'.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;' \
    authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer super.users=User:ANONYMOUS
  local admin=kafka://$KAFKA_ADDRESS url=kafka://127.0.0.1:$port
  klog-cluster user add "$admin" shop <<<shop-secret
  klog-cluster acl add "$admin" --user shop --allow read,write,create --topic orders --group g
  printf '%s\n' security.protocol=SASL_SSL ssl.ca.location=ca.pem sasl.username=shop sasl.password=shop-secret >shop.conf
  wait_until klog-topic create "$url/orders" --config shop.conf

  seq 100000 | klog-append "$url/orders" --config shop.conf -X sasl.mechanism=SCRAM-SHA-256
  klog-read "$url/orders" -g g --config shop.conf | cmp - <(seq 100000)
  assert_refused 1 'topic authorization failed' klog-read "$url/other" --config shop.conf
  assert_refused 1 'refused the login' klog-read "$url/orders" --config shop.conf -X sasl.password=wrong
  assert_equal "$(klog-cluster user list "$admin" --json | jq -c ".mechanisms | sort")" '["SCRAM-SHA-256","SCRAM-SHA-512"]'
  assert_equal "$(klog-cluster acl list "$admin" --topic orders --json | jq -r .operation | xargs)" 'read write create'
  assert_equal "$(klog-cluster acl remove "$admin" --user shop --json | wc -l)" 6
  klog-cluster user remove "$admin" shop
}
