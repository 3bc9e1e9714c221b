#!/usr/bin/env bats
# The commands in the README and in the man pages run as they are printed, and klog-protocol(7) tells the truth.
# shellcheck disable=SC2016 # The backticks are scdoc's and Markdown's.

load support
load server

# printed_in PAGE SECTION: its literal blocks, as scdoc prints them.
printed_in() {
  sed -nE "/^# $2\$/,/^# /p" "$KLOG_ROOT/man/$1.scd" | sed -nE '/^```/,/^```/{/^```/d; s/\\(.)/\1/g; p}'
}

# The last column of the table that translates Kafka's commands.
commands_in_table() {
  sed -nE '/^## Coming from Kafka/,/^## /s/.*\| `(klog[^`]*)` \|$/\1/p' "$KLOG_ROOT/README.md"
}

# type_in [WRAPPER...]: runs the commands on stdin. All must succeed, and those in the background keep running.
type_in() {
  cat >typed
  [[ -s typed ]] || fail "there are no commands"
  {
    echo 'trap "jobs -p | xargs --no-run-if-empty kill -KILL" EXIT'
    # A person would not type on before a server serves, or a copy has begun.
    sed -E '/^klog-serve/{:more; /\\$/{N; b more}; s/.*&$/: >said\n{ & } 2>said\nwait_until grep -q ": serving " said/}' typed |
      sed '/^klog-replicate .* standby .*&$/a wait_until test -d standby/orders-0'
    echo "((\$(jobs -r | wc -l) == $(grep -c '&$' typed)))"
  } >session
  export -f wait_until fail
  "$@" timeout 300 bash -euo pipefail session </dev/null >printed || fail "one of these has failed:" "$(cat typed said)"
}

# alone COMMAND...: with a loopback of its own, where the usual ports are free. Nothing that it starts outlives it.
alone() {
  local as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
    bash -c 'PATH=$PATH:/usr/sbin ip link set lo up && "$@"' alone "$@"
}

need_namespaces() {
  alone true 2>/dev/null || skip "cannot make a network namespace, which the printed ports need"
}

# pages_needing nothing|server|cluster: for their examples.
pages_needing() {
  local file page
  for file in "$KLOG_ROOT"/man/*.scd; do
    page=$(basename "$file" .scd)
    case $(printed_in "$page" EXAMPLES) in
      *:7451*) [[ $1 != cluster ]] || echo "$page" ;;
      *klog-serve*) [[ $1 != server ]] || echo "$page" ;;
      *) [[ $1 != nothing ]] || echo "$page" ;;
    esac
  done
}

@test "the man pages' examples on paths" {
  assert_contains "$(pages_needing nothing)" klog-append.1
  for page in $(pages_needing nothing); do
    mkdir "$page"
    printed_in "$page" EXAMPLES | (cd "$page" && type_in)
  done
}

@test "the man pages' examples with a server" {
  need_namespaces
  assert_contains "$(pages_needing server)" klog-serve.1
  for page in $(pages_needing server); do
    mkdir "$page"
    printed_in klog-protocol.7 'A CLIENT' >"$page/client.py"
    printed_in "$page" EXAMPLES | (cd "$page" && type_in alone)
  done
  assert_equal "$(<klog-protocol.7/printed)" $'0 hello\n1 world\nhello\nworld'
}

@test "the man pages' and the README's commands on a cluster" {
  need_namespaces
  {
    echo "${KLOG_ROOT@Q}/examples/cluster up"
    for page in $(pages_needing cluster); do printed_in "$page" EXAMPLES; done
    commands_in_table | grep :7451
  } | type_in alone
  [[ -d klog-cluster/node-3/orders-0 ]]
}

@test "the README's first commands" {
  grep -qs ' install ' /var/log/dpkg.log || skip "needs a package's installation in /var/log/dpkg.log"
  ln -s "$KLOG_ROOT/build" build
  sed -n 's/^    //p' "$KLOG_ROOT/README.md" >commands
  # One of these is running this test, and round_trip.bats runs the other.
  assert_equal "$(grep -o '^scripts/[^ ]*' commands)" $'scripts/demo\nscripts/test'
  {
    grep -v ^scripts/ commands
    echo 'wait_until eval "klog-group export data sieve | grep -q dpkg"'
    echo 'wait_until klog-group describe data sieve --max-lag 0'
  } | type_in
  assert_equal "$(klog-read data/installs)" "$(klog-read data/dpkg | sed -n '/ install /p')"
}

@test "the README's table of commands" {
  need_namespaces
  seq -f '%g:an order' 5 >orders.txt
  commands_in_table | grep -v :7451 | type_in alone
  assert_contains "$(<printed)" '"value":"an order"'
}

@test "a printed command that fails, or that ends though it should stay, is noticed" {
  run -1 type_in <<<$'klog-read data/missing | cat\ntrue'
  run -1 type_in <<<$'klog-read data/missing &\nwait'
}

@test "the client in klog-protocol(7) and klog's tools read what the other has written" {
  printed_in klog-protocol.7 'A CLIENT' >client.py
  make_gaps
  start_server
  run -0 /usr/bin/python3 client.py "$ZMQ_URL" t
  assert_output '0 1' '5 3' '6 3'

  seq 100000 | klog-append data/long -H a=header --partitions 2
  klog-topic trim data/long-0 --before 7
  /usr/bin/python3 client.py "$ZMQ_URL" long "$(seq -s , 100)" '' grüße >got
  assert_equal "$(klog-read data/long-0 --tail 3)" "$(seq -s , 100)"$'\n\ngrüße'
  assert_same_file got <(klog-read data/long-0 -F '%o %s\n')
}

@test "the server takes and gives each message as klog-protocol(7) lays it out, and serves what that lists" {
  echo hello | klog-append data/t
  klog-read data/t --raw >first.batch
  start_server
  wire printed_layouts "$KLOG_ROOT/man/klog-protocol.7.scd" "$ZMQ_URL" first.batch
  assert_equal "$(klog-read data/t)" $'hello\nhello'
  assert_equal "$(klog-group export data g)" t,0,2
}
