#!/usr/bin/env bats
# Users and access lists, as klog-cluster manages them and klog-serve applies them.

load support
load server
load topics
load security

setup() {
  enter_test
  configure_security
  add_user data admin
}

# rules TARGET [OPTION...]
rules() {
  klog-cluster acl list "$@" --json | jq -r '[.[]] | join(" ")'
}

@test "keys and users lie in files that only their owner can read" {
  umask 0
  chmod 777 data
  klog-cluster keygen keys.key
  klog-cluster user add data bob <<<secret
  assert_equal "$(stat -c %a keys.key data/klog.users | xargs)" '600 600'
  assert_refused 1 'no key is overwritten' klog-cluster keygen keys
  start_server data --config server.conf
  klog-cluster user add "$ZMQ_URL" carol --config admin.conf <<<secret
  assert_equal "$(stat -c %a data/klog.users)" 600
}

@test "users are managed alike on a directory and on either transport" {
  start_server data --config server.conf
  klog-cluster keygen one
  klog-cluster keygen two
  printf '\xef\xbb\xbfpass word\r\n' >password
  for target in data "$KAFKA_URL" "$ZMQ_URL"; do
    user() { klog-cluster user "$1" "$target" --config admin.conf "${@:2}"; }
    bob() { user list --json | jq -c 'select(.user == "böb, Jr.=") | [.mechanisms, (.keys | length)]'; }
    user add 'böb, Jr.=' --password-file password --key one.pub --key two.pub --iterations 4096
    assert_equal "$(bob)" '[["SCRAM-SHA-256","SCRAM-SHA-512"],2]'
    klog-topic list "$KAFKA_URL" --config admin.conf -X 'sasl.username=böb, Jr.=' -X 'sasl.password=pass word'
    run ! user add eve --key one.pub
    assert_contains "$output" 'has that key already'
    user remove 'böb, Jr.=' --key one.pub --password
    assert_equal "$(bob)" '[[],1]'
    user remove 'böb, Jr.='
    assert_equal "$(bob)" ''
    assert_refused 1 'has no user' user remove 'böb, Jr.='
    assert_refused 1 'a password is one line' user add eve </dev/null
    assert_refused 1 'begin or end with a blank' user add eve <<<'secret '
    run ! user add ANONYMOUS <<<secret
    assert_contains "$output" 'has a meaning of its own'
  done
}

@test "rules are managed alike on a directory and on either transport" {
  start_server data --config server.conf
  for target in data "$KAFKA_URL" "$ZMQ_URL"; do
    acl() { klog-cluster acl "$1" "$target" --config admin.conf "${@:2}"; }
    acl add --user shop --allow write,Create --topic-prefix shop.
    acl add --user User:shop --allow write --topic-prefix shop.
    acl add --user '*' --deny all --topic shop.pay --group $'a\tb\\n' --host 0:0:0:0:0:0:0:1
    run -0 rules "$target" --config admin.conf --topic shop.pay
    assert_output 'allow shop * write topic prefix shop.' 'allow shop * create topic prefix shop.' \
      'deny * ::1 all topic literal shop.pay'
    assert_equal "$(acl list --group $'a\tb\\n' --json | jq .name)" '"a\tb\\n"'
    assert_equal "$(acl remove --user shop --allow create --json | jq -r .operation)" create
    assert_equal "$(acl remove --user shop --user '*' --json | wc -l)" 3
    assert_refused 1 'has no such rule' acl remove --user shop
    assert_refused 2 'say whose rules' acl remove
    assert_refused 2 'without a *' acl add --user shop --deny read --topic 'shop.*'
    assert_refused 2 'neither an IP address' acl add --user shop --deny read --topic t --host laptop
    assert_refused 2 'is none of all, read' acl add --user shop --allow fly --topic t
    assert_equal "$(acl list)" ''
  done
}

@test "a rule that could never match is refused" {
  local add=(klog-cluster acl add data --deny)
  for subject in 'CN=shop, O=Test' 'O = Test, CN = shop' 'CN = shop' /O=Test/CN=shop subject=CN=shop; do
    assert_refused 2 'no certificate would match' "${add[@]}" all --topic t --user "$subject"
  done
  assert_refused 2 'is no pattern' "${add[@]}" all --topic t --user 'bob*'
  assert_refused 2 'is no pattern' "${add[@]}" all --user bob --group 'shop.*'
  assert_refused 2 'is no pattern' "${add[@]}" all --user bob --group-prefix '*'
  assert_refused 2 'is no pattern' "${add[@]}" all --user bob --transactional-id 'job.*'
  assert_refused 2 'the operations on a transactional-id are' "${add[@]}" read --user bob --transactional-id job
  assert_refused 2 'the operations on a cluster are' "${add[@]}" write --user bob --cluster
  assert_refused 2 'the operations on a group are' "${add[@]}" write --user bob --topic t --group g
  assert_refused 2 'write would have no effect' "${add[@]}" write,alter --user bob --cluster
  assert_equal "$(rules data)" ''
  "${add[@]}" all --group '*' --user 'CN=*.example,O=Shop\, Inc.' --user 'Smith, Jr.'
  run -0 klog-cluster acl add dtaa --user bob --deny all --topic t
  assert_contains "$output" 'created the log directory dtaa'
}

@test "the rules of a user or a host are listed with those for all" {
  klog-cluster acl add data --user '*' --user eve --allow read --topic t
  assert_equal "$(rules data --user bob --topic t --host 127.0.0.1)" 'allow * * read topic literal t'
}

@test "an application reaches only its own topics and groups, on either transport" {
  add_user data shop
  klog-append data/payroll <<<secret
  klog-read data/payroll -g hr
  klog-topic create data/shop_hidden
  klog-cluster acl add data --user shop --allow read,write,create --topic-prefix shop. --group-prefix shop.
  klog-cluster acl add data --user '*' --deny write --topic shop.closed
  start_server data --config server.conf
  for url in "$KAFKA_URL" "$ZMQ_URL"; do
    name=shop.${url%%:*}
    klog-append "$url/$name" --config shop.conf <<<hello
    assert_equal "$(klog-read "$url/$name" -g "$name" --config shop.conf)" hello
    assert_contains "$(klog-topic describe "$url/$name" --config shop.conf)" 'may not see its settings'
    assert_equal "$(klog-topic describe "$url/$name" --config shop.conf --json | jq -c '[.end, .bytes, .settings]')" \
      '[1,null,null]'
    run ! klog-topic create "$url/shop.hidden" --config shop.conf
    assert_contains "$output" 'shop.hidden collides with another topic'
    for topic in payroll missing; do
      assert_refused 1 "$topic: topic authorization failed" klog-read "$url/$topic" --config shop.conf
    done
    assert_refused 1 'topic authorization failed' klog-append "$url/shop.closed" --config shop.conf <<<late
    assert_refused 1 'group authorization failed' klog-read "$url/$name" -g hr --config shop.conf
    assert_refused 1 'topic authorization failed' klog-topic delete "$url/$name" --config shop.conf
    assert_refused 1 'cluster authorization failed' klog-cluster acl add "$url" --config shop.conf --user shop \
      --allow all --cluster
  done
  run -0 klog-topic list "$ZMQ_URL" --config shop.conf
  assert_output shop.closed shop.kafka shop.tcp
  run -0 klog-group list "$KAFKA_URL" --config shop.conf --json
  assert_equal "$(jq -r .group <<<"$output" | xargs)" 'shop.kafka shop.tcp'
  assert_equal "$(klog-read data/shop.closed)" ''
  wait_until has_logged "denied 'shop' from 127.0.0.1 write on the topic 'shop.closed'"
}

@test "a change of the file counts while the server runs, and a broken file changes nothing" {
  add_user data shop
  klog-append data/t <<<one
  start_server data --config server.conf
  assert_refused 1 'authorization failed' klog-read "$ZMQ_URL/t" --config shop.conf
  printf '\xef\xbb\xbfklog-acls 1\r\n# by hand\r\nallow\tUser:shop\t127.0.0.1\tread\ttopic\tliteral\tt' >data/klog.acls
  assert_equal "$(klog-read "$ZMQ_URL/t" --config shop.conf)" one
  printf '\ndeny User:shop' >>data/klog.acls
  assert_equal "$(klog-read "$ZMQ_URL/t" --config shop.conf)" one
  wait_until has_logged 'klog.acls: line 4: it has 1 field between tabs, not 7; its former content still holds'
  assert_refused 1 'line 4' klog-cluster acl add "$ZMQ_URL" --config admin.conf --user shop --allow all --cluster
  rm data/klog.acls
  assert_refused 1 'authorization failed' klog-read "$ZMQ_URL/t" --config shop.conf
}

@test "changes that are made at once are all kept" {
  start_server data --config server.conf
  local changes=()
  for number in 1 2 3 4; do
    for target in data "$ZMQ_URL"; do
      background klog-cluster acl add "$target" --config admin.conf --user "$target$number" --allow read --topic t
      changes+=("$!")
    done
  done
  wait "${changes[@]}"
  assert_equal "$(rules data | wc -l)" 8
}

@test "a server without authentication takes no rules" {
  start_server
  assert_refused 1 'has no authentication' klog-cluster acl add "$ZMQ_URL" --user shop --deny all --topic t
}

@test "a user's password or one of its keys can be removed alone" {
  for name in first second; do klog-cluster keygen "$name"; done
  echo 'a password' >password
  klog-cluster user add lone ann --password-file password --key first.pub --key second.pub
  assert_contains "$(klog-cluster user list lone)" SCRAM
  klog-cluster user remove lone ann --password
  klog-cluster user remove lone ann --key first.pub
  assert_equal "$(grep ann lone/klog.users)" "$(printf 'key\tann\t%s' "$(cut -d ' ' -f 3 second.pub)")"
}
