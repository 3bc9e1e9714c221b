#!/usr/bin/env bats
# klog-topic create, list, describe, alter and delete.
# bats file_tags=urls

load support
load topics

# setting TARGET NAME
setting() {
  klog-topic describe "$1" --all --json | jq -rs --arg name "$2" '.[0].settings[$name]'
}

@test "create makes a topic once" {
  run -0 klog-topic create "$(topic)" --partitions 3 --replicas 1
  assert_output
  assert_refused 1 'already exists' klog-topic create "$(topic)"
  klog-topic create "$(topic)" --if-not-exists --partitions 5
  assert_equal "$(ends "$(topic)")" '0 0 0'
  run -0 klog-topic create "$(topic one)" -v
  assert_output "klog-topic: created $(topic one)"
  assert_equal "$(ends "$(topic one)")" 0
}

@test "create refuses what Kafka would, and makes nothing" {
  assert_refused 2 'did you mean cleanup.policy?' klog-topic create "$(topic)" -c cleanup.polcy=compact
  assert_refused 2 'is not one of compact, delete' klog-topic create "$(topic)" -c cleanup.policy=never
  assert_refused 2 'above the maximum' klog-topic create "$(topic)" -c segment.bytes=2G
  assert_refused 2 'is ambiguous' klog-topic create "$(topic)" -c retention.ms=1M
  assert_refused 2 '1 to 100000 partitions' klog-topic create "$(topic)" --partitions 0
  assert_refused 2 "$(on_path && echo 'more need a cluster' || echo 'there is 1 broker')" \
    klog-topic create "$(topic)" --replicas 3
  assert_nothing_made
  klog-topic create "$(topic a.b)"
  assert_refused 2 'collides with the topic a.b' klog-topic create "$(topic a_b)"
}

@test "settings take units, and are kept in Kafka's form" {
  klog-topic create "$(topic)" -c retention.ms=1h30m -c 'retention.bytes=1.5 GB' -c segment.bytes=1mib \
    -c 'cleanup.policy=[Compact, delete]'
  assert_equal "$(klog-topic describe "$(topic)" --json | jq -r '.settings[]' | xargs)" \
    'compact,delete 1500000000 5400000 1048576'
}

@test "list prints the topics in order" {
  klog-topic create "$(topic b)" --partitions 2
  klog-topic create "$(topic a)"
  assert_equal "$(klog-topic list "$PLACE" | xargs)" 'a b'
  assert_equal "$(klog-topic list "$PLACE" --topics 'b|c' --json)" '{"topic":"b","partitions":2}'
}

@test "describe gives each partition's offsets and size" {
  seq 3 | klog-append "$(topic)" --partitions 2 -p 1 --batch-size 1 -c segment.bytes=100 -c retention.ms=30d
  assert_equal "$(klog-topic describe "$(topic)" --json | jq -c '[.partition, .start, .end, .bytes]' | xargs)" \
    '[0,0,0,0] [1,0,3,207]'
  assert_matches "$(klog-topic describe "$PLACE")" 'retention.ms=2592000000 +\(30d, topic\)'
}

# bats test_tags=paths
@test "on a path, describe counts segments and names no brokers" {
  seq 3 | klog-append "$(topic)" --partitions 2 -p 1 --batch-size 1 -c segment.bytes=100
  assert_equal "$(klog-topic describe "$(topic)" --json | jq -c 'del(.settings)')" \
    '{"topic":"t","partition":0,"start":0,"end":0,"bytes":0,"segments":0,"leader":null,"replicas":[],"isr":[]}
{"topic":"t","partition":1,"start":0,"end":3,"bytes":207,"segments":3,"leader":null,"replicas":[],"isr":[]}'
  assert_equal "$(ends data/t-1)" 3
  run -0 klog-topic describe "$PLACE"
  assert_matches "$output" $'\n +1 +0 +3 +207 B +3$'
}

@test "alter adds partitions and takes none away" {
  seq 2 | klog-append "$(topic)"
  klog-topic alter "$(topic)" --partitions 3
  assert_refused 2 'none can be taken away' klog-topic alter "$(topic)" --partitions 2
  assert_refused 2 'nothing to alter' klog-topic alter "$(topic)"
  assert_equal "$(ends "$(topic)")" '2 0 0'
}

@test "a topic's own setting comes before the directory's, and that before the built-in one" {
  klog-topic create "$(topic)" -c segment.ms=1s
  klog-topic alter "$PLACE" --defaults -c segment.ms=2s --partitions 2
  assert_equal "$(setting "$(topic)" segment.ms)" 1000
  klog-topic alter "$(topic)" --unset segment.ms
  assert_equal "$(setting "$(topic)" segment.ms)" 2000
  klog-topic alter "$PLACE" --defaults --unset segment.ms
  assert_equal "$(setting "$(topic)" segment.ms)" 604800000

  klog-append "$(topic new)" <<<a
  assert_equal "$(ends "$(topic new)"), $(ends "$(topic)")" '1 0, 0'
  assert_refused 2 '--defaults is for a log directory' klog-topic alter "$(topic)" --defaults -c segment.ms=1s
  assert_refused 2 'add --defaults' klog-topic alter "$PLACE" -c segment.ms=1s
}

@test "a running writer obeys a changed setting, of its topic or of its directory" {
  start_writer "$(topic)" "$(durability batch)"
  echo 1 >&"$feed"
  wait_until has_lines offsets 1
  klog-topic alter "$PLACE" --defaults -c segment.bytes=100
  echo 2 >&"$feed"
  wait_until has_lines offsets 2
  [[ -e $(segment data/t-0 1) ]]
  klog-topic alter "$(topic)" -c cleanup.policy=compact
  echo 3 >&"$feed"
  assert_exit "$writer" 1
  assert_contains "$(<messages)" 'line 3: the record has no key'
}

@test "delete removes one topic and nothing else" {
  seq 4 | klog-append "$(topic)" --partitions 2
  klog-topic create "$(topic t-5)"
  klog-append "$(topic t-5)" <<<kept
  assert_refused 2 'is not a topic' klog-topic delete "$PLACE"
  assert_refused 2 'name its topic, data/t' klog-topic delete data/t-0
  klog-topic delete "$(topic)"
  assert_equal "$(echo data/t*)" 'data/t-5-0 data/t-5.topic'
  assert_refused 1 'there is no topic t' klog-topic delete "$(topic)"
  klog-topic delete "$(topic)" --if-exists
  assert_read kept "$PLACE"
}

# bats test_tags=paths
@test "a deletion that is killed at any rename leaves the topic whole or gone, and its name free" {
  local nth again
  for again in "klog-topic delete data/t" "klog-append data/t"; do
    for nth in 1 2 3; do
      rm -rf data
      seq 4 | klog-append data/t --partitions 2 --partitioner round-robin
      run -137 strace -o /dev/null -e "inject=/^rename:signal=KILL:when=$nth" klog-topic delete data/t
      if ((nth == 1)); then
        assert_equal "$(klog-read data/t | sort)" "$(seq 4)"
        continue
      fi
      assert_equal "$(klog-topic list data)" ''
      assert_refused 1 'there is no topic t' klog-read data/t
      $again <<<new
      assert_equal "$(klog-read data)" "$([[ $again == *delete* ]] || echo new)"
      assert_equal "$(find data -name t-1 -o -name t.gone -o -name '*-delete')" ''
    done
  done
}

@test "a writer stops when its topic is deleted, and does not write to a namesake" {
  start_writer "$(topic)" "$(durability batch)"
  echo old >&"$feed"
  wait_until has_lines offsets 1
  klog-topic delete "$(topic)"
  klog-append "$(topic)" <<<new
  echo late >&"$feed"
  assert_exit "$writer" 1
  assert_contains "$(<messages)" 'was deleted'
  assert_read 0:new "$(topic)" -F '%o:%s\n'
}

# bats test_tags=paths
@test "a topic without klog's settings gets them only together with a policy" {
  klog-append data/t <<<a
  rm data/t.topic
  assert_contains "$(klog-topic describe data/t)" 'its policy is not known'
  assert_refused 2 'set cleanup.policy too' klog-topic alter data/t -c segment.ms=1h
  klog-topic alter data/t -c cleanup.policy=delete
  assert_equal "$(setting data/t cleanup.policy)" delete
  assert_read a data/t
}

# bats test_tags=paths
@test "a topic's file may be edited by hand, and saved in any way" {
  klog-topic create data/t
  { sed 's/=/ = /' data/t.topic && printf '\n# Ours:\n  Retention.ms="30d"  # A month.'; } >edited
  sed 's/$/\r/' edited | iconv -t UTF-16 >windows
  tr '\n' '\r' <edited >old-mac
  for file in edited windows old-mac; do
    cp "$file" data/t.topic
    assert_equal "$(setting data/t retention.ms)" 2592000000
  done
}

# bats test_tags=paths
@test "an edit that lowers the number of partitions is refused, as it would hide records" {
  seq 2 | klog-append data/t --partitions 2
  sed -i s/partitions=2/partitions=1/ data/t.topic
  assert_refused 1 'data/t.topic says partitions=1, but data/t-1 exists' klog-read data/t
}

# bats test_tags=paths
@test "a mistake in a topic's file is named, and the topic can still be deleted" {
  klog-append data/t <<<a
  cp data/t.topic good
  { cat good && echo retension.ms=1d; } >data/t.topic
  assert_refused 1 "data/t.topic: 'retension.ms' is not a setting; did you mean retention.ms?" klog-append data/t <<<b
  { cat good && echo retention.ms 1d; } >data/t.topic
  assert_refused 1 'data/t.topic: line 4' klog-topic describe data/t
  head -n 2 good >data/t.topic
  assert_refused 1 'partitions=... is missing' klog-read data/t
  assert_read a data/t-0
  klog-topic delete data/t
}

# bats test_tags=paths
@test "a mistake in one topic's file keeps no tool from the other topics" {
  klog-append data/broken <<<a
  printf 'k:1\nk:2\n' | klog-append data/good --linger 1m -K : -c cleanup.policy=compact,delete
  echo mistake >>data/broken.topic
  local subcommand
  for subcommand in list describe du; do
    run -1 --separate-stderr klog-topic "$subcommand" data --json
    assert_contains "${stderr-}" 'data/broken.topic: line 4'
    assert_equal "$(jq -r .topic <<<"$output")" good
  done
  run -1 klog-compact data --roll
  assert_read 2 data/good
  run -1 klog-retain data --max-size 0
  assert_read '' data/good
  assert_read a data/broken-0
}
