#!/usr/bin/env bats
# A cluster with TLS, SASL, CURVE, access lists and ZooKeeper's digest all on.

load support
load cluster
load topics
load security

# Each node has a key of its own.
start_secure_node() {
  start_serve "$1" --config server.conf -c "curve.key.location=node$1.key" -c zookeeper.digest=klog:zookeeper-secret \
    --metrics 127.0.0.1:0
  start_replicator "$1"
}

setup() {
  enter_test
  configure_security
  start_zookeeper
  local id
  for id in 1 2 3; do
    klog-cluster keygen "node$id"
    start_secure_node "$id"
  done
  for id in 1 2 3; do wait_until test -e "ready-$id"; done
  start_nodes
  cat node?.pub >server.pub
  add_user "$URL" admin -X curve.key.location=node1.key -X curve.server.key.location=server.pub
  # shellcheck disable=SC2034 # cluster.bash uses it.
  CLIENT_OPTIONS=(--config admin.conf)
  wait_until has_all_replicators 3
}

all_nodes_have_the_same_lists() {
  cat n1/klog.{users,acls} >lists 2>/dev/null && cat n2/klog.{users,acls} | cmp -s lists && cat n3/klog.{users,acls} | cmp -s lists
}

has_leader_other_than() {
  [[ $(partition_field t 0 leader) == [1-3] ]] && ! partition_is t 0 leader "$1"
}

@test "a secured cluster loses nothing when its leader is killed under writers on both transports" {
  klog-topic create "$URL/t" --replicas 3 --config admin.conf
  add_user "$URL" shop --config admin.conf
  klog-cluster acl add "$URL" --config admin.conf --user shop --allow read,write --topic t --group g
  wait_until all_nodes_have_the_same_lists
  assert_equal "$(stat -c %a n?/klog.users | uniq)" 600
  await_health

  mkfifo curve.in tls.in
  local curve tls writers=() leader
  background klog-append "$URL/t" curve.in --config shop.conf --print-offsets >curve.acked
  writers+=("$!")
  background klog-append "$KAFKA_URL/t" tls.in --config shop.conf --print-offsets >tls.acked
  writers+=("$!")
  exec {curve}>curve.in {tls}>tls.in
  seq 1 2000 >&"$curve"
  seq 4001 6000 >&"$tls"
  wait_until has_lines curve.acked 1
  wait_until has_lines tls.acked 1

  leader=$(partition_field t 0 leader)
  await_lifelines 1 2 3
  kill_nodes "$leader"
  seq 2001 4000 >&"$curve"
  seq 6001 8000 >&"$tls"
  exec {curve}>&- {tls}>&-
  wait "${writers[0]}"
  wait "${writers[1]}"
  wait_until has_leader_other_than "$leader"
  wait_until grep -q "seen the process of broker $leader end" serve-*.log

  # What changes while a node is away holds there when it is back.
  klog-cluster acl remove "$URL" --config admin.conf --user shop --allow write
  start_secure_node "$leader"
  wait_until test -e "ready-$leader"
  await_health
  wait_until replicas_agree t-0 1 2 3
  wait_until all_nodes_have_the_same_lists
  klog-read "$KAFKA_URL/t" -g g --config shop.conf | sort -n | cmp - <(seq 8000)
  BROKER=$BROKERS kcat_as shop SCRAM-SHA-256 -C -t t -e -q | sort -n | cmp - <(seq 8000)
  assert_refused 1 'authorization failed' klog-append "$URL/t" --config shop.conf <<<late
  assert_refused 1 'cluster authorization failed' klog-cluster status "$URL" --config shop.conf
  assert_refused 1 'only over the network' klog-cluster user add n1 eve <<<secret
  assert_refused 4 'does not show the settings of t' klog-replicate "$URL/t" copy --once --config shop.conf
  klog-read copy/t | sort -n | cmp - <(seq 8000)
  kill_nodes 1 2 3
  run -1 grep -r -e shop-secret -e zookeeper-secret ./*.log n1 n2 n3
}

@test "the brokers of a secured cluster run a transaction together, for a user who may use its id" {
  klog-topic create "$URL/t" --partitions 3 --replicas 3 --config admin.conf
  add_user "$URL" shop --config admin.conf
  klog-cluster acl add "$URL" --config admin.conf --user shop --allow read,write --topic t
  wait_until all_nodes_have_the_same_lists
  assert_refused 1 'authorization failed' klog-append "$URL/t" --atomic --config shop.conf <<<early
  klog-cluster acl add "$URL" --config admin.conf --user shop --allow write --transactional-id job \
    --transactional-id-prefix klog.atomic.
  wait_until all_nodes_have_the_same_lists
  await_health

  seq 30 | sed 's/.*/&:&/' | klog-append "$URL/t" -K : --atomic --config shop.conf
  seq 31 60 | sed 's/.*/&:&/' | BROKER=$BROKERS kcat_as shop SCRAM-SHA-256 -P -t t -K : -X transactional.id=job
  has_all() { klog-read "$URL/t" --config shop.conf | sort -n | cmp -s - <(seq 60); }
  wait_until has_all
}
