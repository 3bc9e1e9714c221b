#!/usr/bin/env bats
# The scripts in completions/, in real shells on a terminal.
# shellcheck disable=SC2016 # It is the shell under test that must leave these unexpanded.

load support

# type_into SHELL LINE...: types each line, in which \t is the Tab key, and prints the words that it became.
type_into() {
  local start prepare scripts=$KLOG_ROOT/completions
  case $1 in
    bash) start='bash --norc' prepare="source ${scripts@Q}/klog.bash" ;;
    zsh) start='zsh -f' prepare="bindkey -e; fpath+=(${scripts@Q}); autoload compinit; compinit -u -D" ;;
    fish) start='fish --no-config --private' prepare="source ${scripts@Q}/klog.fish" ;;
  esac
  {
    echo "$prepare"
    # Control-A goes to the start of the line, where printf then takes the place of the command.
    printf '%b >>typed; echo >>typed\001printf "<%%s>" \n' "${@:2}"
    echo exit
  } | HOME=$PWD TERM=xterm timeout 60 script --quiet --command "$start" screen >/dev/null
  cat typed
}

completes_as_one_types() {
  klog-topic create data/orders --partitions 2
  klog-topic create 'my logs/syslog'
  klog-group reset data/orders billing --to earliest
  touch 'odd $(touch ran) name.txt'

  run -0 type_into "$1" \
    'klog rea\t--fol\tda\tor\t' \
    'klog help app\t' \
    'klog-group describe data bil\t' \
    'klog-topic desc\tmy\tsy\t' \
    'klog-read data/orders-1\t' \
    'klog-read ~/da\tor\t' \
    'klog-read "my logs/sy\t' \
    'klog-append -z zs\t--sync=ne\tdata/or\tod\t' \
    'klog topic create -c cleanup.p\tcom\tnew'
  assert_output \
    '<klog><read><--follow><data/orders>' \
    '<klog><help><append>' \
    '<klog-group><describe><data><billing>' \
    '<klog-topic><describe><my logs/syslog>' \
    '<klog-read><data/orders-1/>' \
    "<klog-read><$PWD/data/orders>" \
    '<klog-read><my logs/syslog>' \
    '<klog-append><-z><zstd><--sync=never><data/orders><odd $(touch ran) name.txt>' \
    '<klog><topic><create><-c><cleanup.policy=compact><new>'
  [[ ! -e ran ]]
}

@test "bash completes commands, options, values, topics and files" {
  completes_as_one_types bash
}

@test "zsh completes commands, options, values, topics and files" {
  completes_as_one_types zsh
}

@test "fish completes commands, options, values, topics and files" {
  completes_as_one_types fish
}

@test "each shell completes every tool" {
  local scripts=$KLOG_ROOT/completions tool
  for tool in "$KLOG_ROOT"/build/bin/*; do
    tool=${tool##*/}
    bash -c 'source "$1/klog.bash"; complete -p "$2"' - "$scripts" "$tool"
    assert_contains "$(head -n 1 "$scripts/_klog") " " $tool "
    run -0 env HOME="$PWD" fish --no-config -c 'source $argv[1]/klog.fish; complete -C "$argv[2] --vers"' "$scripts" "$tool"
    assert_output --version
  done
}

@test "groups, topics and the names of settings are completed wherever one may stand" {
  klog-append data/orders <<<a
  klog-read data/orders -g billing
  while IFS='|' read -r line expected; do
    read -ra words <<<"$line"
    assert_equal "$line: $(klog --complete "${words[@]}" | xargs)" "$line: $expected"
  done <<'END'
read data/orders -g b|billing
read data --topics o|orders
read data -X sasl.u|sasl.username=
append data/new -c retention.m|retention.ms=
group describe data b|billing
group reset data/orders b|billing
group run data/orders billing --dead-letter data/o|data/orders
retain data --keep-unread b|billing
replicate data copy --topics o|orders
mirror data copy -c retention.m|retention.ms=
topic alter data/orders --unset retention.b|retention.bytes
serve data -c log.retention.m|log.retention.ms=
serve data -c super|super.users=
cluster acl add data --topic o|orders
cluster acl list data --group b|billing
END
}
