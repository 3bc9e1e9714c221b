#!/usr/bin/env bats
# How klog-append turns its input into records.
# bats file_tags=urls

load support
load topics

@test "each line becomes a record, in silence, and later runs go on from the last offset" {
  run -0 klog-append "$(topic)" <<<$'a\n\nb'
  assert_output
  printf c >one
  echo e >two
  run -0 klog-append "$(topic)" -v one - two <<<d
  assert_output "klog-append: 3 records stored in $(topic)"
  assert_read '0:a 1: 2:b 3:c 4:d 5:e' "$(topic)" -F '%o:%s\n'
}

@test "empty input makes the topic and no record" {
  klog-append "$(topic)" </dev/null
  assert_equal "$(ends "$(topic)")" 0
  assert_read '' "$(topic)"
}

@test "text gives the same records however it was saved" {
  printf 'größe 1\n\n😀 2\n' >clean
  sed 's/$/\r/' clean >crlf
  head -c -1 clean >unended
  { printf '\xef\xbb\xbf' && cat crlf; } >utf8-mark
  { printf '\xff\xfe' && iconv -f UTF-8 -t UTF-16LE crlf; } >utf16le
  { printf '\xfe\xff' && iconv -f UTF-8 -t UTF-16BE unended; } >utf16be
  for file in crlf unended utf8-mark utf16le utf16be; do
    klog-append "$(topic "$file")" "$file"
    klog-read "$(topic "$file")" | cmp - clean
    dd if="$file" bs=1 status=none | klog-append "$(topic "$file.piped")"
    klog-read "$(topic "$file.piped")" | cmp - clean
  done
}

@test "bytes that are not UTF-8 pass unchanged" {
  printf 'caf\xe9\na\0b\rc\n' >bytes
  klog-append "$(topic)" bytes
  klog-read "$(topic)" | cmp - bytes
}

@test "a file whose lines end in CR alone is refused, whatever its size" {
  printf 'a\rb\r' >old-mac
  seq 400000 | tr '\n' '\r' >large
  for words in old-mac large "--skip-bad old-mac" "--skip-bad large"; do
    read -ra words <<<"$words"
    run -1 klog-append "$(topic)" "${words[@]}"
    assert_contains "$output" "to split at CR, use -D '\\r'"
  done
  klog-append "$(topic)" -D '\r' old-mac
  run -0 klog-append "$(topic)" <<<$'10%\r100%'
  assert_output
  assert_read '1 1 8' "$(topic)" -F '%S\n'
}

@test "-D and -0 split on exactly their bytes" {
  printf '\xef\xbb\xbfa\r\nb\r\n' >exact
  klog-append "$(topic exact)" -D '\n' exact
  klog-read "$(topic exact)" | cmp - exact

  printf 'a|b||c||' | klog-append "$(topic)" --delimiter '\x7c|'
  printf 'd\ne\0f' | klog-append "$(topic)" -0
  assert_read '3 1 3 1' "$(topic)" -F '%S\n'
  klog-read "$(topic)" -0 | cmp - <(printf 'a|b\0c\0d\ne\0f\0')
}

@test "--whole stores each file as one record" {
  printf 'a\r\nb\n' >one
  : >empty
  klog-append "$(topic)" --whole one empty - <<<c
  assert_read '5 0 2' "$(topic)" -F '%S\n'
}

@test "--length-prefixed carries any bytes, and nulls" {
  printf '\0\0\0\3a\n\0\0\0\0\0\xff\xff\xff\xff\0\0\0\1\xff' >values
  klog-append "$(topic)" --length-prefixed values
  assert_read '3 0 -1 1' "$(topic)" -F '%S\n'
  klog-read "$(topic)" --length-prefixed | cmp - values
}

@test "-K splits at the first delimiter and skips empty lines, and -Z makes empty values null" {
  printf 'a\t1\t2\n\n\tx\nb\t\n' >pairs
  klog-append "$(topic)" -K '\t' pairs
  klog-append "$(topic)" -K '\t' -Z pairs
  assert_read 'a,1,3 ,0,1 b,1,0 a,1,3 ,0,1 b,1,-1' "$(topic)" -F '%k,%K,%S\n'
}

@test "-k, -H and --timestamp apply to all records" {
  seq 2 | klog-append "$(topic)" -k '[a,b]' -H x=1=2 -H x= --timestamp 2100-01-01T00:00:00.5Z
  assert_read '[a,b];x=1=2,x=;4102444800500 [a,b];x=1=2,x=;4102444800500' "$(topic)" -F '%k;%h;%T\n'
}

@test "a record's timestamp is the time of its append" {
  before=$(date +%s%3N)
  klog-append "$(topic)" <<<a
  stamp=$(klog-read "$(topic)" -F %T)
  ((before <= stamp && stamp <= $(date +%s%3N)))
}

@test "--key-field takes the key from JSON, and leaves the line as it is" {
  printf '%s\n' '{"user": {"id": "a\u00e9"} }' '{"user":{"id":12345678901234567890}}' '{"user":{"id":[1,2]}}' >lines
  klog-append "$(topic)" --key-field /user/id < <(sed 'G' lines)
  assert_read 'aé 12345678901234567890 [1,2]' "$(topic)" -F '%k\n'
  klog-read "$(topic)" | cmp - lines
}

@test "--time-field takes the common spellings of a time" {
  printf '{"at":%s}\n' '"2026-01-31T12:00:00Z"' '"2026-01-31t12:00:00.000z"' '"2026-01-31 13:00:00+01:00"' \
    '"2026-01-31 07:00:00,000 -0500"' '"2026-01-31 14:00"' '"2026/01/31 12:00:00 UTC"' '"20260131T120000Z"' \
    '"Sat, 31 Jan 2026 12:00:00 GMT"' '"31/Jan/2026:12:00:00 +0000"' 1769860800 '"1769860800"' 1769860800.0 \
    1.7698608e9 1769860800000 1769860800000000 1769860800000000000 >lines
  TZ=EET-2 klog-append "$(topic)" -c retention.ms=-1 --time-field /at lines
  assert_equal "$(klog-read "$(topic)" -F '%T\n' | uniq -c | xargs)" '16 1769860800000'
}

@test "records that are older than the retention get one warning" {
  run -0 klog-append "$(topic)" --timestamp 2020-01-01 --batch-size 1 < <(seq 5)
  assert_equal "${#lines[@]}" 1
  assert_contains "$output" retention
  assert_equal "$(ends "$(topic)")" 5
}

@test "a copy through --json keeps keys, values, headers, timestamps and partitions, whatever their bytes" {
  jq -c . >records <<'JSON'
{"partition":0,"timestamp":-1,"key":"{\"a\":1}","value":null,"headers":[]}
{"partition":0,"timestamp":4102444800000,"key":"","value":"","headers":[]}
{"partition":1,"timestamp":4102444800001,"key_base64":"/w==","value_base64":"/w==","headers":[]}
{"partition":2,"timestamp":4102444800002,"key":null,"value":"a\n\u0000\"é",
 "headers":[{"key":"h","value":"1"},{"key":"h","value":null},{"key":"h","value_base64":"/w=="}]}
JSON
  klog-append "$(topic a)" --partitions 3 --json --keep-partition records
  klog-read "$(topic a)" -p 1 -K : | cmp - <(printf '\xff:\xff\n')

  klog-read "$(topic a)" --json | klog-append "$(topic b)" --partitions 3 --json --keep-partition
  klog-read "$(topic b)" --json | jq -c 'del(.topic, .offset)' | diff - records
  klog-read "$(topic a)" --json | klog-append "$(topic c)" --json
  klog-read "$(topic c)" --json | jq -c 'del(.topic, .offset, .partition)' | diff - <(jq -c 'del(.partition)' records)
}

@test "--raw gives batches new offsets, and keeps their codec" {
  seq 1000 | klog-append "$(topic a)" -z zstd -k key -H h=1 --batch-size 4K
  klog-append "$(topic b)" <<<first
  klog-read "$(topic a)" --raw | klog-append "$(topic b)" --raw
  assert_equal "$(klog-read "$(topic b)" --from 1 -F '%T %k %h %s\n')" "$(klog-read "$(topic a)" -F '%T %k %h %s\n')"
  assert_read 1000:1000 "$(topic b)" --tail 1 -F '%o:%s\n'
  assert_equal "$(kafka_python codecs data/b-0/*.log | uniq | xargs)" 'none zstd'
}

@test "--raw keeps the times that a broker has stamped" {
  seq 3 | klog-append "$(topic a)" -c message.timestamp.type=LogAppendTime
  klog-read "$(topic a)" --raw | klog-append "$(topic b)" --raw
  assert_equal "$(klog-read "$(topic b)" -F '%T %s\n')" "$(klog-read "$(topic a)" -F '%T %s\n')"
}

@test "--raw drops control batches and producer fields" {
  kafka_python transactions | klog-append "$(topic)" --raw
  assert_read '0:committed 1:aborted 2:open' "$(topic)" -F '%o:%s\n'
}
