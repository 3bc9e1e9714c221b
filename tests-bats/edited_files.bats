#!/usr/bin/env bats
# Blanks and line ends that an editor leaves in keyed lines, passwords, users and rules.

load support
load server
load topics

@test "a line of blanks is skipped with -K, unless it holds the delimiter" {
  printf 'a\t1\n  \n \t\nb\t2\n' | klog-append data/t -K '\t'
  assert_read '<a> < > <b>' data/t -F '<%k>\n'
}

@test "blanks at the end of a password's file do not count" {
  printf 'open sesame \t\r\n' >password
  klog-cluster user add data ann --password-file password
  start_server data -c sasl.enabled.mechanisms=SCRAM-SHA-512
  klog-topic list "$KAFKA_URL" -X security.protocol=SASL_PLAINTEXT -X sasl.username=ann -X 'sasl.password=open sesame'
}

@test "users and rules survive blanks at the ends of lines, and CR for LF" {
  klog-cluster user add data ann <<<secret
  klog-cluster acl add data --user ann --allow read --topic t
  listed() { klog-cluster user list data --json && klog-cluster acl list data --json; }
  before=$(listed)
  sed -i -z 's/\n/  \r/g' data/klog.users data/klog.acls
  assert_equal "$(listed)" "$before"
}
