#!/usr/bin/env bats
# What a terminal and the list of processes get to see.

load support
load server

# on_terminal COMMAND: what it prints there, without the carriage returns that the terminal adds.
on_terminal() {
  NO_COLOR=1 script -qec "$1" /dev/null | sed 's/\r$//'
}

@test "control characters in keys, values and headers become escapes on a terminal, and stay in a pipe" {
  printf 'k\033[2J:tab\there\r\b\177\302\233 \233 café\n' >record
  klog-append data/t -K : -H $'h\033=\a' record
  start_server
  for target in data/t "$KAFKA_URL/t"; do
    assert_equal "$(on_terminal "klog-read $target")" $'tab\there''\r\x08\x7f\xc2\x9b \x9b café'
    assert_equal "$(on_terminal "klog-read $target -F '%k %h'")" 'k\x1b[2J h\x1b=\x07'
    assert_equal "$(on_terminal "klog-read $target -K : | cksum")" "$(cksum <record)"
  done
}

@test "no form of output lets a record drive the terminal" {
  # The value has 27 bytes, so that its size in binary is an escape character too.
  printf '\033]0;title\a\302\233\342\200\256 and so on..\n' | klog-append data/t
  klog-read data/t -g $'group\033[2J' >/dev/null
  for command in 'read data/t '{--raw,--length-prefixed,--json,-F%R%s,-K:} 'dump data --records'{,\ --json} \
    'group list data'{,\ --json} 'read data/__consumer_offsets'; do
    on_terminal "klog-$command" >screen
    [[ -s screen ]] || fail "klog-$command has printed nothing"
    run -1 env LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2\x9b|\xe2\x80\xae' screen
  done
  assert_equal "$(on_terminal 'klog-read data/t --json' | jq -r .value)" "$(klog-read data/t)"
}

@test "the escape sequences of the user's own format reach the terminal" {
  printf '\033[31m\n' | klog-append data/t
  assert_equal "$(on_terminal "klog-read data/t -F '\x1b[1m%s\x1b[0m'")" $'\033[1m''\x1b[31m'$'\033[0m'
}

@test "the command of a group's member gets the bytes of a record, also beside a terminal" {
  printf 'a\033b\n' | tee record | klog-append data/t
  on_terminal "klog-group run data/t g -n 1 -- sh -c 'cat >given'"
  assert_equal "$(<given)" "$(<record)"
}

@test "passwords are wiped from the command line" {
  start_server data -c ssl.key.password=sesame --setting=zookeeper.digest=klog:sesame
  klog-append data/t <<<a
  background klog read data/t -f -X sasl.password=sesame=sesame -Xssl.key.password=sesame -X client.id=me >printed
  local reader=$!
  wait_until test -s printed
  assert_contains "$(tr '\0' ' ' <"/proc/$reader/cmdline")" 'password=****** -X client.id=me'
  run -1 grep -a sesame "/proc/$reader/cmdline" "/proc/$SERVER_PID/cmdline"
}

@test "a JAAS line and a private key are wiped from the command line" {
  klog-append data/t <<<a
  background klog-read data/t -f -X ssl.key.pem=sesame -X ssl.keystore.key=sesame \
    -X 'sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="a" password="sesame";' >printed
  wait_until test -s printed
  run -1 grep -a sesame "/proc/$!/cmdline"
}
