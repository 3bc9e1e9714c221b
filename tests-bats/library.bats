#!/usr/bin/env bats
# libklog.so as it was built. Its behaviour on a path is among the unit tests.

load support
load server

passes_on() {
  KLOG_TEST_URL=$1 "$KLOG_ROOT/build/tests/klog-tests" --gtest_filter='Api.*' >report || fail "$(<report)"
  assert_contains "$(klog-topic list data)" KeepsEveryPartOfARecord
}

@test "the library behaves over ZeroMQ as on a path" {
  start_server
  passes_on "$ZMQ_URL"
}

@test "the library behaves over Kafka's protocol as on a path" {
  start_server
  passes_on "$KAFKA_URL"
}

@test "the library has its soname, and exports what it has released and nothing else" {
  local library=$KLOG_ROOT/build/lib/libklog.so
  assert_contains "$(readelf --dynamic "$library")" 'soname: [libklog.so.1]'
  nm --dynamic --defined-only --demangle --just-symbols --without-symbol-versions "$library" | grep -vx KLOG_1 |
    sed -E 's/std::(__cxx11::)?basic_(string(_view)?)<char, std::char_traits<char>(, std::allocator<char>)? >/std::\2/g' |
    LC_ALL=C sort -u >exported
  # A line may be added to that file, but none may go while the soname stays.
  assert_equal "$(<exported)" "$(<"$KLOG_ROOT/tests-bats/releases/libklog.so.1.symbols")"
}
