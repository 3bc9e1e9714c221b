#!/usr/bin/env bats
# The files of --config, as Java writes them and as people edit them, and the certificates that they name.

load support
load server
load topics
load security

start_secure_server() {
  configure_security
  klog-append data/t <<<hello
  klog-cluster user add data admin <<<'pä ss:"w\d=#'
  start_server data --config server.conf
}

# serve_file: with the listeners of server.properties, whose URLs it leaves in `urls`.
serve_file() {
  background klog-serve data --config server.properties --ready-file ready 2>server.log
  wait_until test -e ready
  mapfile -t urls <ready
}

# advertised_at URL: the broker's address as that listener tells it.
advertised_at() {
  kcat -b "${1#kafka://}" -L -J | jq -r '.brokers[0].name'
}

@test "a server's file may have Java's comments, separators, escapes and continuation lines" {
  cat >lf.properties <<'END'
! A comment is not continued \
num.partitions : 3
  log.retention.ms   12\
      34000
log.cleanup.p\u006flicy=compact,\
	delete
log.dirs=C\:\\kafka\\
log.segment.bytes:2000000
END
  tr '\n' '\r' <lf.properties >cr.properties
  sed 's/$/\r/' lf.properties | iconv -t UTF-16 >windows.properties
  for name in lf cr windows; do
    start_server $name --config $name.properties
    klog-append "$KAFKA_URL/t" -K : <<<k:v
    run -0 klog-topic describe $name/t-2 --json
    assert_equal "$(jq -r '.settings | [.["retention.ms", "cleanup.policy", "segment.bytes"]] | join(" ")' <<<"$output")" \
      '1234000 compact,delete 2000000'
    stop_server
  done
}

@test "listeners have names, and each is advertised as its name says" {
  cat >server.properties <<'END'
controller.listener.names=QUORUM
listeners=QUORUM\://127.0.0.1\:1,Local\://127.0.0.1\:0,INSIDE\://127.0.0.1\:0,OUTSIDE_SSL\://127.0.0.1\:0
advertised.listeners=OUTSIDE_SSL://127.0.0.1:2,INSIDE://127.0.0.1:1
listener.security.protocol.map=QUORUM:SSL, LOCAL:PLAINTEXT, INSIDE:PLAINTEXT, \
    OUTSIDE_SSL:PLAINTEXT
listener.name.quorum.ssl.keystore.location=quorum.jks
END
  serve_file
  assert_equal "${#urls[@]}" 3
  assert_equal "$(for url in "${urls[@]}"; do advertised_at "$url"; done | xargs)" \
    "127.0.0.1:1 127.0.0.1:2 ${urls[2]#kafka://}"
}

@test "a named listener has its own settings of security, and never less protection than its name is given" {
  configure_security
  printf '%s\n' listeners=OUT://127.0.0.1:0 listener.security.protocol.map=OUT:SSL,IN:SSL >server.properties
  local serve=(timeout 60 klog-serve data --config server.properties)
  assert_refused 2 'the other settings make it PLAINTEXT' "${serve[@]}"
  echo listener.name.out.ssl.keystore.location=server.pem >>server.properties
  serve_file
  klog-topic list "${urls[0]}" -X security.protocol=SSL -X ssl.ca.location=ca.pem
  echo listeners=OUT://127.0.0.1:0,IN://127.0.0.1:0 >>server.properties
  assert_refused 2 'the listeners differ in ssl.keystore.location' "${serve[@]}"
  echo listeners=OTHER://127.0.0.1:0 >server.properties
  assert_refused 2 'not in listener.security.protocol.map' "${serve[@]}"
}

@test "a Java client's file logs in, with its certificates in a file or in the settings" {
  start_secure_server
  cat >common <<'END'
bootstrap.servers=127.0.0.1\:1
acks all
group.id=billing
max.poll.interval.ms=2147483647
value.deserializer=io.confluent.kafka.serializers.KafkaAvroDeserializer
schema.registry.url=https\://registry.example
security.protocol=SASL_SSL
ssl.protocol=TLSv1.3
ssl.enabled.protocols=TLSv1.3
ssl.truststore.type=PEM
ssl.keystore.location=
sasl.mechanism=SCRAM-SHA-256
sasl.kerberos.service.name=kafka
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username='admin' \
    password\="p\u00E4 ss\:\\"w\\\\d\=\#";
END
  { cat common && echo ssl.truststore.location=ca.pem; } >file.properties
  { cat common && echo "ssl.truststore.certificates=$(sed '$!s/$/ \\/' ca.pem)"; } >inline.properties
  LC_ALL=C sed 's/\\u00E4/\xe4/' file.properties >latin1.properties
  for name in file inline latin1; do
    assert_read hello "$KAFKA_URL/t" --config $name.properties
  done
  local by_name=(klog-topic list "${KAFKA_URL/127.0.0.1/localhost}" --config file.properties)
  assert_refused 1 'hostname mismatch' "${by_name[@]}"
  echo ssl.endpoint.identification.algorithm= >>file.properties
  "${by_name[@]}"
}

@test "a client's own certificate may come under Java's names or in librdkafka's settings" {
  configure_security
  make_certificate shop ca
  start_server data -c ssl.keystore.location=server.pem -c ssl.client.auth=required -c ssl.truststore.location=ca.pem
  printf '%s\n' security.protocol=SSL ssl.ca.location=ca.pem >common
  { cat common && printf '%s\n' ssl.keystore.type=PEM ssl.keystore.location=shop.pem; } >java.properties
  { cat common && echo "ssl.key.pem=$(paste -s shop.crt.key)" && echo "ssl.certificate.pem=$(paste -s shop.crt)"; } >rd.conf
  klog-topic list "$KAFKA_URL" --config java.properties
  klog-topic list "$KAFKA_URL" --config rd.conf
  run -1 klog-topic list "$KAFKA_URL" --config common
}

@test "every setting of librdkafka that is not about security is taken or passed over" {
  klog-append data/t <<<hello
  kcat -X list | awk -F ' *\\| *' 'NF > 4 && $1 ~ /^[a-z.]+\.[a-z]+$/ && $1 !~ /ssl|sasl|security/ { print $1 "=1000" }' >all.conf
  has_lines all.conf 80
  assert_read hello data/t --config all.conf
  assert_refused 2 'would have no effect' klog-read data/t -X auto.offset.reset=latest
}

@test "a setting of security that klog cannot honour stops a client, and its value is not shown" {
  while IFS='|' read -r cause settings; do
    tr '&' '\n' <<<"security.protocol=SASL_SSL&sasl.username=a&sasl.password=b&$settings" >client.properties
    assert_refused 2 "$cause" klog-read kafka://127.0.0.1:1/t --config client.properties
    [[ $stderr != *hunter2* && $stderr != *'did you mean'* ]] || fail "$stderr"
  done <<'END'
ssl.truststore.type must be PEM|ssl.truststore.type=JKS&ssl.truststore.location=a.jks&ssl.truststore.password=hunter2
klog cannot honour it|ssl.crl.location=revoked.pem
klog cannot honour it|ssl.cipher.suites=TLS_AES_256_GCM_SHA384
klog cannot honour it|sasl.client.callback.handler.class=example.Handler
must have TLSv1.2|ssl.enabled.protocols=TLSv1.1
sasl.mechanism: 'GSSAPI'|sasl.mechanism=GSSAPI&sasl.kerberos.service.name=kafka
no other logins|sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required keyTab="hunter2";
must be like|sasl.jaas.config=a.PlainLoginModule required password="hunter2
no delegation tokens|sasl.jaas.config=a.ScramLoginModule required password="hunter2" tokenauth="true";
no config.providers|config.providers=file&sasl.password=${file:/hunter2:password}
needs security.protocol|security.protocol=SASL_PLAINTEXT&ssl.truststore.location=ca.pem
END
}

@test "certificates and keys are read as editors leave them, but not once they are commented out" {
  configure_security
  sed 's/^/  /; s/$/ \r/' server.pem | iconv -t UTF-16 >edited.pem
  start_server data -c ssl.keystore.location=edited.pem
  local list=(klog-topic list "$KAFKA_URL" -X security.protocol=SSL -X ssl.ca.location=trusted.pem)
  make_authority other
  { tr '\n' '\r' <other.pem && tr -d '\n' <ca.pem; } >trusted.pem
  "${list[@]}"
  { cat other.pem && sed 's/^/# /' ca.pem; } >trusted.pem
  assert_refused 1 'certificate verify failed' "${list[@]}"
  head -n 3 ca.pem >trusted.pem
  assert_refused 1 'lacks its END line' "${list[@]}"
}

@test "only a near miss gets a suggestion" {
  klog-append data/orders <<<a
  klog-read data/orders -g billing
  while IFS='|' read -r line near far guess; do
    read -ra words <<<"${line/@/$near}"
    run ! klog "${words[@]}"
    assert_contains "$output" "$guess"
    read -ra words <<<"${line/@/$far}"
    run ! klog "${words[@]}"
    [[ $output == *"$far"* && $output != *'did you mean'* && $output != *nearest* ]] || fail "$output"
  done <<'END'
read data/orders @|--folow|--verify|did you mean --follow?
read data/orders @|--connect|--time-zone|did you mean --connect-timeout?
read data/orders -X @=1|client.di|colour|did you mean client.id?
topic create data/x -c @=1|Retention.MS|owner.team|did you mean retention.ms?
serve data -c @=1|max.conections|num.io.threads|did you mean max.connections?
read data/@|odrers|users|the nearest is orders
group describe data @|biling|audit|the nearest is 'billing'
END
}
