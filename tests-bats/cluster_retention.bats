#!/usr/bin/env bats
# Retention on the nodes of a cluster.

load support
load cluster
load topics

first_is() {
  [[ $(klog-read "$1" -n 1) == "$2" ]]
}

@test "a node refuses limits as flags, and each node asks a group's coordinator what it has read" {
  start_zookeeper
  local id
  for id in 1 2; do
    klog-cluster keygen "node$id"
    start_serve "$id" -c "curve.key.location=node$id.key" -c zookeeper.digest=klog:secret --maintain never
    start_replicator "$id"
  done
  for id in 1 2; do wait_until test -e "ready-$id"; done
  start_nodes
  cat node?.pub >servers.pub
  CLIENT_OPTIONS=(-X curve.key.location=node1.key -X curve.server.key.location=servers.pub)
  wait_until has_all_replicators 2
  klog-topic create "$URL/t" "${CLIENT_OPTIONS[@]}" --replicas 2 -c retention.ms=1d -c segment.bytes=100
  for word in seen unread last; do
    klog-append "$URL/t" "${CLIENT_OPTIONS[@]}" --timestamp 30d <<<"$word" 2>/dev/null
  done
  klog-read "$URL/t" "${CLIENT_OPTIONS[@]}" -g billing -n 1
  for id in 1 2; do wait_until first_is "n$id/t" seen; done

  for flag in --max-age=1s --max-size=0 --total-size=0; do
    assert_refused 1 'every replica' klog-retain n1 "$flag"
    assert_refused 1 'every replica' klog-retain n1/t "$flag"
  done
  mkdir elsewhere
  ln -s ../n1/t-0 elsewhere/t-0
  assert_refused 1 'every replica' klog-retain elsewhere --max-size 0
  run -4 klog-retain n1 --keep-unread billing --dry-run
  assert_contains "$output" retention.keep.unread=billing

  klog-topic alter "$URL/t" "${CLIENT_OPTIONS[@]}" -c retention.keep.unread=billing
  for id in 1 2; do
    wait_until grep -q billing "n$id/t.topic"
    klog-retain "n$id"
    wait_until first_is "n$id/t" unread
  done
  assert_read 'unread last' "$URL/t" "${CLIENT_OPTIONS[@]}"
}
