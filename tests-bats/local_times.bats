#!/usr/bin/env bats
# Times in the local zone, across its changes of the clocks, and numbers that may be dates.
# bats file_tags=urls

load support
load topics

# In 2026, these clocks skip from 02:00 to 03:00 on 8 March, and go back from 02:00 to 01:00 on 1 November.
export TZ=EST5EDT,M3.2.0,M11.1.0

# append_times TIME...: each is a record's key and its timestamp.
append_times() {
  printf '{"at":"%s"}\n' "$@" | klog-append "$(topic)" -c retention.ms=-1 --key-field /at --time-field /at
}

@test "the local zone's abbreviations are understood, and tell the two readings of an hour apart" {
  append_times '2026-11-01 01:30:00 EDT' '2026-11-01 01:30:00 EST' '2026-11-01 01:30' 'Sun Nov  1 01:30:00 EST 2026' \
    'Sun 01 Nov 2026 01:30:00 AM EDT' '2026-07-01 12:00 est' 'Wed Jul 1 17:00:00 UTC 2026'
  assert_read '1793511000000 1793514600000 1793511000000 1793514600000 1793511000000 1782925200000 1782925200000' \
    "$(topic)" -F '%T\n'
  assert_refused 1 'is not a time' append_times '2026-11-01 01:30:00 CST'
}

@test "a time that occurs twice is the earlier for --since, and the later for --until" {
  append_times 2026-11-01T01:{10,20,50}-04:00 2026-11-01T01:{10,20,50}-05:00
  assert_read '1 2 3 4' "$(topic)" --since '2026-11-01 01:15' --until '2026-11-01 01:30' -F '%o\n'
  assert_read '4 5' "$(topic)" --since '2026-11-01 01:15 EST' -F '%o\n'
  assert_read '0 1' "$(topic)" --until '2026-11-01 01:30 EDT' -F '%o\n'
}

@test "a range that begins or ends in a skipped hour does so where the clocks jump" {
  append_times 2026-03-08T{01:59,03:00,03:45}
  assert_read '1 2' "$(topic)" --since '2026-03-08 02:30' -F '%o\n'
  assert_read 0 "$(topic)" --until '2026-03-08 02:30' -F '%o\n'
}

@test "a date without separators is not taken for an epoch time" {
  for date in 260131 20260131 31012026 20260131.0 2.0260131e7 2099013112 260131120000 202601311200 20260131120000 \
    20260131120000.250 20260131120000250 260131120000250; do
    assert_refused 1 'could be a date or an epoch time' append_times "$date"
  done
}

@test "an epoch time of our days stays one, though its digits may spell a date" {
  append_times 1701011200 1701011200000 946684800 2147483647 0
  assert_read '1701011200000 1701011200000 946684800000 2147483647000 0' "$(topic)" -F '%T\n'
}
