#!/usr/bin/env bats
# Who may read the files that klog makes.

load support
load server
load topics

setup() {
  enter_test
  umask 022
}

# assert_modes 'MODE...' FILE...
assert_modes() {
  assert_equal "$(stat -c %a "${@:2}" | xargs)" "$1"
}

@test "the umask limits what others may do, and spares a group that shares the directory" {
  local directory mask expected
  while read -r directory mask expected; do
    mkdir -m "$directory" "d$directory-$mask"
    (umask "$mask" && klog-append "d$directory-$mask/t" <<<a)
    assert_modes "$expected" "d$directory-$mask"/{t-0,t.topic,t-0/*.log}
  done <<'TABLE'
755 077 700 600 600
755 027 750 640 640
755 000 755 644 644
750 077 750 640 640
775 077 770 660 660
777 022 775 664 664
TABLE
}

@test "a partition that is added is as private as the first" {
  mkdir data
  (umask 077 && klog-append data/t <<<a)
  klog-topic alter data/t --partitions 2
  assert_modes '700 700' data/t-{0,1}
}

@test "a copy is as private as its source, and no more" {
  local mode
  for mode in 700 750 755; do
    mkdir -m "$mode" "source$mode"
    klog-append "source$mode/t" <<<a
    klog-replicate "source$mode" "copy$mode" --once
    assert_modes "$mode $mode $(stat -c %a "source$mode"/t-0/*.log)" "copy$mode"{,/t-0} "copy$mode"/t-0/*.log
  done
}

@test "a private parent, partition or segment of the source makes the copy private" {
  klog-append home/data/t <<<a
  klog-append home/data/open <<<a
  local closed
  for closed in home home/data/t-0 "$(segment home/data/t-0)"; do
    rm -rf copy
    klog-append copy/own <<<a
    chmod go= "$closed"
    klog-replicate home/data copy --once
    chmod go=rX "$closed"
    assert_modes '755 755 700 600' copy{,/own-0,/t-0} copy/t-0/*.log
    [[ $closed == home ]] || assert_modes 755 copy/open-0
  done
}

@test "a copy is closed at its next run once its source is" {
  klog-append data/t <<<a
  klog-replicate data copy --once
  chmod 700 data
  klog-replicate data copy --once
  assert_equal "$(find copy/t-0 -perm /go=rwx)" ''
}

@test "the group of a source gives nothing to another group" {
  ((EUID == 0)) || skip 'needs root'
  install -d -g nogroup -m 750 data
  klog-append data/t <<<a
  klog-replicate data copy --once
  assert_modes '700 700' copy{,/t-0}
}

@test "a copy from a server is private, but for a group that shares its directory" {
  klog-append data/t <<<a
  start_server
  mkdir -m 775 shared
  klog-replicate "$ZMQ_URL" copy --once
  klog-replicate "$KAFKA_URL" shared --once
  assert_modes '700 700 770' copy{,/t-0} shared/t-0
}

@test "a topic that is made from a file is no more readable than that" {
  local mode
  for mode in 600:700 640:750 644:755; do
    install -m "${mode%:*}" <(echo a) app.log
    klog-append "data/shipped${mode%:*}" --source s --partitions 2 app.log
    klog-append "data/appended${mode%:*}" app.log
    assert_modes "${mode#*:} ${mode#*:} ${mode#*:}" data/{shipped"${mode%:*}"-{0,1},appended"${mode%:*}"-0}
    assert_modes "${mode%:*}" "data/appended${mode%:*}-0"/*.log
  done
  mkdir -m 700 private
  mv app.log private
  ln -s private/app.log link
  klog-append data/hidden --source s link
  assert_modes '755 700' data{,/hidden-0}
}

@test "a private topic in a shared directory is announced, and stays shared once its owner has opened it" {
  mkdir -m 770 data
  install -m 600 <(echo a) app.log
  run -0 klog-append data/t --source s app.log
  assert_contains "$output" 'chmod -R g+rwX'
  chmod -R g+rwX data/t-0
  echo b >>app.log
  klog-append data/t --source s app.log
  assert_modes 770 data/t-0
}

@test "the output and the dead letter of a private topic are private" {
  mkdir data
  (umask 077 && seq 2 | klog-append data/t)
  klog-group run data/t g --output data/out --dead-letter data/failed -- grep 1
  assert_modes '700 700' data/{out,failed}-0
}

@test "quarantined bytes are as private as their partition" {
  mkdir -m 700 data
  seq 3 | klog-append data/t
  printf junk >>"$(segment data/t-0)"
  klog-check data --repair --quarantine aside
  assert_modes '700 600' aside/t-0 aside/t-0/*
}

@test "a topic is no more readable than a file on standard input, which a here-document is not" {
  seq 3 | tee open >private
  chmod 600 private
  klog-append data/open <open
  klog-append data/private <private
  klog-append data/here <<<"$(seq 100000)"
  assert_modes '755 700 755' data/{open,private,here}-0
}
