#!/usr/bin/env bats
# Options that many commands have work in each of them.

load support
load server

setup() {
  enter_test
  for name in picked other; do seq 2000 | klog-append "data/$name" --batch-size 1K; done
}

# only_picked COMMAND...: with --topics, its report names one topic; without, both.
only_picked() {
  run -0 "$@" --topics 'pick.*'
  assert_contains "$output" picked
  [[ $output != *other* ]] || fail "$* has looked at the other topic: $output"
  run -0 "$@"
  assert_contains "$output" other
}

@test "--topics narrows a log directory for the tools that work on files" {
  only_picked klog-dump data
  only_picked klog-index dump data
  only_picked klog-index lookup data --offset 5
  only_picked klog-index rebuild data -v
  only_picked klog-topic describe data
  only_picked klog-topic du data
  klog-replicate data copy --once
  only_picked klog-retain data --max-age 0 --dry-run

  klog-cluster promote copy --topics 'pick.*'
  klog-append copy/picked <<<accepted
  run -1 klog-append copy/other <<<refused

  printf junk | dd of=data/other-0/00000000000000000000.log bs=1 seek=100 conv=notrunc status=none
  klog-check data --topics 'pick.*'
  run -3 klog-check data
}

@test "--topics narrows a log directory for klog-group" {
  klog-group run data g --topics 'pick.*' --batch 5000 -- true
  assert_equal "$(klog-group export data g)" picked,0,2000
  klog-read data/other -g g >/dev/null
  only_picked klog-group describe data g
  only_picked klog-group export data g
  only_picked klog-group reset data g --to earliest --dry-run
}

@test "every command that takes a URL obeys -X and --config, and gives up on a silent server" {
  start_server
  freeze "$SERVER_PID"
  echo no.such.setting=1 >settings
  echo t,0,0 >offsets
  local command words
  for command in "klog-topic "{create,describe,delete}" URL/t" "klog-topic alter URL/t --partitions 2" \
    "klog-topic trim URL/t --before 1" "klog-"{topic,group}" list URL" "klog-group "{describe,delete,export}" URL g" \
    "klog-group import URL g offsets" "klog-group reset URL g --to 0" "klog-group run URL/t g true" \
    "klog-cluster "{status,elect,rebalance,recover,"user list","acl list"}" URL" "klog-cluster drain URL 1" \
    "klog-cluster reassign URL/t --to 1" "klog-cluster user remove URL ann" "klog-cluster user add URL ann" \
    "klog-cluster acl "{add,remove}" URL --user ann --allow all --cluster" "klog-replicate URL copy --once" \
    "klog-mirror URL copy --once"; do
    echo "$command"
    read -ra words <<<"${command/URL/$KAFKA_URL}"
    run -2 "${words[@]}" -X no.such.setting=1 <<<password
    assert_contains "$output" no.such.setting
    run ! "${words[@]}" --config settings <<<password
    assert_contains "$output" no.such.setting
    run -1 "${words[@]}" --connect-timeout 21ms --retry-for 20ms <<<password
    assert_contains "$output" 'no answer within 21ms'
  done
}
