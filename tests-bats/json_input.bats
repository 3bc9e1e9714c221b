#!/usr/bin/env bats
# JSON as other programs write it: logs with odd fields, and the records that kcat and rpk print.
# bats file_tags=urls

load support
load server
load topics

# stored [TOPIC]: each record as [timestamp, key, value, headers].
stored() {
  klog-read "$(topic "${1-t}")" --json | jq -c '[.timestamp, .key, .value, (.headers | map([.key, .value]))]'
}

rpk_records() {
  cat <<'JSON'
{
  "topic": "orders",
  "key": "ann",
  "value": "{\"total\": \"\u003c5\"}\n}",
  "headers": [
    {
      "key": "from",
      "value": "shop"
    }
  ],
  "timestamp": 4102444800000,
  "partition": 0,
  "offset": 7
}
{
  "topic": "orders",
  "key": "bob",
  "timestamp": 4102444800001,
  "partition": 0,
  "offset": 8
}
JSON
}

@test "nothing odd in another field keeps a line from giving its key and its time" {
  for odd in $'"\xff\xfe"' $'"a\tb\x01"' '"C:\dir\x22"' '"\ud83d"' '"\\"' NaN -Infinity 1e999 007 None - '' \
    '{"id":"inner","a":[1,]}' "$(printf '[%.0s' {1..5000})$(printf ']%.0s' {1..5000})" $'1,"n\xe4me\\q":2'; do
    printf '{"before":%s,"user":{"x":%s,"id":"k"},"at":4102444800,"after":%s}\n' "$odd" "$odd" "$odd"
  done >lines
  klog-append "$(topic)" --key-field /user/id --time-field /at lines
  assert_equal "$(klog-read "$(topic)" -F '%k %T\n' | uniq -c | xargs)" '15 k 4102444800000'
  klog-read "$(topic)" | cmp - lines
}

@test "a name matches however it is escaped" {
  printf '%s\n' '{"größe/😀~":[0,{"id":1}]}' '{"gr\u00F6\u00dfe\/\ud83d\ude00\u007e":[0,{"\u0069d":2}]}' >lines
  klog-append "$(topic)" --key-field '/größe~1😀~0/1/id' lines
  assert_read '1 2' "$(topic)" -F '%k\n'
}

@test "--json takes what rpk prints, on many lines or on one" {
  rpk_records | klog-append "$(topic pretty)" --json
  rpk_records | sed 's/$/\r/' | klog-append "$(topic windows)" --json
  rpk_records | jq -c . | klog-append "$(topic compact)" --json
  for name in pretty windows compact; do
    assert_equal "$(stored $name)" '[4102444800000,"ann","{\"total\": \"<5\"}\n}",[["from","shop"]]]
[4102444800001,"bob",null,[]]'
  done
}

@test "a pretty-printed record that is cut short or too large is one bad item" {
  { rpk_records | head -n 3 && printf '{\n  "value": "%0300000d"\n}\n' 0 && rpk_records; } >records
  run klog-append "$(topic)" --json --skip-bad -c max.message.bytes=1000 records
  assert_matches "$output" 'line 3: bad JSON.*line 6: it has 300017 bytes'
  assert_read 'ann bob' "$(topic)" -F '%k\n'
}

# bats test_tags=paths
@test "shipping waits for the end of a pretty-printed record" {
  rpk_records | head -n 17 >records
  klog-append data/t --json --source rpk records
  assert_read ann data/t -F '%k\n'
  rpk_records | tail -n +18 >>records
  klog-append data/t --json --source rpk records
  assert_read 'ann bob' data/t -F '%k\n'
}

# bats test_tags=paths
@test "a copy through kcat -J keeps binary values, nulls, headers and timestamps" {
  klog-append data/t --json <<'JSON'
{"timestamp":4102444800000,"key_base64":"/wA=","value_base64":"gCJcCg0AxQ==","headers":[{"key":"h","value_base64":"/g=="},{"key":"h"}]}
{"timestamp":4102444800001,"key":"gone","value":null}
{"timestamp":4102444800002,"value":"é"}
JSON
  start_server
  kcat -b "$BROKER" -C -t t -e -q -J | klog-append data/copy --json --keep-partition
  assert_equal "$(klog-read data/copy --json | jq -c 'del(.topic)')" "$(klog-read data/t --json | jq -c 'del(.topic)')"
}

@test "headers may be a map" {
  klog-append "$(topic)" --json <<<'{"offset":0,"ts":4102444800000,"headers":{"a":"1","b":["2",null]},"payload":"v"}'
  assert_equal "$(stored)" '[4102444800000,null,"v",[["a","1"],["b","2"],["b",null]]]'
}

@test "an object that has lost its value does not become a tombstone" {
  local place='"topic":"t","partition":0,"offset":0,"timestamp":1'
  assert_refused 1 --meta-only klog-append "$(topic)" --json <<<"{$place,\"value_size\":3}"
  assert_refused 1 'could not decode' klog-append "$(topic)" --json <<<"{$place,\"payload\":null,\"payload_error\":\"x\"}"
  for object in "{$place,\"body\":1}" "{$place,\"key\":\"k\",\"headers\":[]}" '{"event":"login","payload":{}}'; do
    assert_refused 1 'has no "value"' klog-append "$(topic)" --json <<<"$object"
  done
}

@test "a timestamp that seems to be in seconds is refused, unless it comes from a log" {
  assert_refused 1 'seems to be in seconds' klog-append "$(topic)" --json <<<'{"timestamp":1769860800,"value":"a"}'
  printf '%s\n' '{"timestamp":"1769860800","value":"a"}' '{"offset":3,"timestamp":1769860800,"value":"a"}' |
    klog-append "$(topic other)" --json -c retention.ms=-1
  assert_read '1769860800000 1769860800' "$(topic other)" -F '%T\n'
}
