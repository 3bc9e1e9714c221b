#!/usr/bin/env bats
# The project's own scripts.

load support

check_layers() {
  /usr/bin/python3 "$KLOG_ROOT/scripts/lib/check_layers.py" "$@"
}

@test "scripts explain themselves, and refuse unknown options" {
  for script in scripts/{install-packages,build,package,demo,test,torture,lint,kafka,frameworks} bench/run; do
    run -0 "$KLOG_ROOT/$script" --help
    assert_matches "$output" "^Usage: $script"
  done
  for script in install-packages test lint kafka frameworks; do
    run -2 "$KLOG_ROOT/scripts/$script" --nonsense
  done
}

@test "a layer may include itself and lower layers, and nothing else of the project" {
  mkdir -p libklog/format
  printf '#include %s\n' '<vector>' '"libklog/base/error.h"' '"libklog/format/batch.h"' >libklog/format/a.cpp
  check_layers libklog/format/a.cpp

  for header in '"libklog/storage/segment.h"' '<libklog/net/tcp.h>' '"tools/flags.h"' '"../storage/segment.h"'; do
    echo "#include $header" >libklog/format/b.cpp
    run -1 check_layers libklog/format/b.cpp
    assert_contains "$output" "libklog/format/b.cpp:1: includes"
  done
}

@test "the server's layers stand in their order, and only the wiring includes the broker" {
  mkdir -p libklog/{metadata,replication,coordinator,broker/handlers}
  echo '#include "libklog/metadata/a.h"' >libklog/replication/a.h
  echo '#include "libklog/replication/a.h"' >libklog/coordinator/a.h
  printf '#include "libklog/%s"\n' coordinator/a.h broker/broker.h >libklog/broker/a.cpp
  check_layers libklog/{replication,coordinator}/a.h libklog/broker/a.cpp

  for wrong in 'metadata replication/a.h' 'replication coordinator/a.h' 'coordinator broker/config.h' \
    'broker/handlers broker/broker.h'; do
    echo "#include \"libklog/${wrong#* }\"" >"libklog/${wrong% *}/b.cpp"
    run -1 check_layers "libklog/${wrong% *}/b.cpp"
    assert_contains "$output" ":1: includes libklog/${wrong#* }"
  done
}

@test "the folders of a layer may not include each other in a circle, however long" {
  mkdir -p libklog/storage/{one,two}
  echo '#include "libklog/storage/one/a.h"' >libklog/storage/a.h
  echo '#include "libklog/storage/two/a.h"' >libklog/storage/one/a.h
  echo '#include "libklog/storage/two/b.h"' >libklog/storage/two/a.h
  check_layers libklog/storage/{,one/,two/}a.h

  echo '#include "libklog/storage/a.h"' >libklog/storage/two/b.cpp
  run -1 check_layers libklog/storage/two/b.cpp
  assert_contains "$output" "closes the circle two -> storage -> one -> two"
  run -1 check_layers libklog/storage/one/a.h
}

@test "the installed headers include only each other and the standard library, and no layer includes them" {
  mkdir -p libklog/{api/include/klog,broker}
  printf '#include %s\n' '<vector>' '"klog/error.h"' >libklog/api/include/klog/a.h
  printf '#include %s\n' '"klog/a.h"' '"libklog/client/scan.h"' >libklog/api/a.cpp
  check_layers libklog/api/include/klog/a.h libklog/api/a.cpp

  for wrong in 'api/include/klog/b.h <fmt/format.h>' 'api/include/klog/b.h "libklog/base/error.h"' \
    'api/b.cpp "libklog/broker/config.h"' 'broker/b.cpp <klog/a.h>'; do
    echo "#include ${wrong#* }" >"libklog/${wrong% *}"
    run -1 check_layers "libklog/${wrong% *}"
    assert_contains "$output" ":1: includes"
  done
}

@test "the patches of scripts/torture teeth still apply, and name tests that exist" {
  local patch kind test
  for patch in "$KLOG_ROOT"/tests/torture/teeth/*.patch; do
    patch --dry-run --directory "$KLOG_ROOT" --strip=1 --fuzz=0 --forward --input "$patch"
    sed -n 's/ | /|/g; s/^Caught by: //p' "$patch" >catches
    has_lines catches 1
    while IFS='|' read -r kind test _; do
      case $kind in
        unit | simulation) grep -rqF "(${test/./, })" "$KLOG_ROOT/tests" --include '*_test.cpp' ;;
        bats) grep -q "^@test .*${test#* }" "$KLOG_ROOT/tests-bats/${test%% *}" ;;
        *) [[ $kind == torture && -f $KLOG_ROOT/tests/torture/parts/${test%=*}.py ]] ;;
      esac
    done <catches
  done
}

@test "the benchmarks' harness measures and judges correctly" {
  PYTHONPATH=$KLOG_ROOT /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/bench_harness.py"
}
