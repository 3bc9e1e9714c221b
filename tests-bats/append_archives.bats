#!/usr/bin/env bats
# klog-append on compressed input.

load support

readonly packers=(gzip zstd xz bzip2)

# assert_stored TOPIC FILE
assert_stored() {
  klog-read "data/$1" | assert_same_file - "$2"
}

@test "files and pipes are decompressed, whatever their names, with all their members" {
  seq 60000 >first
  seq 60001 60010 >second
  cat first second >both
  local packer
  for packer in "${packers[@]}"; do
    { $packer <first && $packer </dev/null && $packer <second && head -c 512 /dev/zero; } >packed
    klog-append "data/$packer" packed
    assert_stored "$packer" both
    $packer <second | dd bs=1 status=none | klog-append "data/$packer.piped"
    assert_stored "$packer.piped" second
  done
}

@test "each input has a format of its own" {
  echo 1 | xz >one
  echo 2 >two
  echo 3 | pzstd >three
  echo 4 | zstd --long=28 | klog-append data/t one two three -
  assert_stored t <(seq 4)
}

@test "what is decompressed is text like any other, or split by -0" {
  printf 'k:é\r\nk:b' | iconv -t UTF-16 | gzip | klog-append data/t -K :
  printf 'c\0d\0' | bzip2 | klog-append data/t -0
  assert_equal "$(klog-read data/t | xargs)" "é b c d"
}

@test "text that only begins like an archive is stored as it is" {
  local text
  for text in B BZh9 'BZh91AY' '(' 'P*M'; do
    printf %s "$text" | klog-append data/t
    assert_equal "$(klog-read data/t | tail -n 1)" "$text"
  done
}

@test "an archive that is cut off is an error, after its whole lines" {
  seq 200000 >plain
  local packer count
  for packer in "${packers[@]}"; do
    $packer -1 <plain | head -c -2000 >short
    run -1 klog-append "data/$packer" --skip-bad short
    assert_contains "$output" "the $packer data is cut off"
    count=$(klog-read "data/$packer" | wc -l)
    assert_contains "$output" "short, line $((count + 1))"
    ((count > 0))
    assert_stored "$packer" <(seq "$count")
  done
}

@test "a damaged archive, and one that other bytes follow, is an error" {
  local packer
  for packer in "${packers[@]}"; do
    seq 1000 | $packer >packed
    cat packed <(seq 20) >followed
    printf damage | dd of=packed bs=1 seek=100 conv=notrunc status=none
    run -1 klog-append data/damaged packed
    assert_contains "$output" "bad $packer data"
    run -1 klog-append "data/$packer" followed
    assert_contains "$output" "bad $packer data"
    assert_stored "$packer" <(seq 1000)
  done
}

@test "--whole and --length-prefixed take the bytes as they are" {
  seq 10 | gzip >packed
  klog-append data/t --whole packed
  klog-read data/t -F %s | assert_same_file - packed
  run -1 klog-append data/t --length-prefixed --skip-bad <(printf '\xfd7zXZ\0')
  assert_contains "$output" "is the input really length-prefixed?"
}

@test "the libraries for xz and bzip2 are loaded only for such input" {
  seq 3 | strace -f -o opened -e trace=openat klog-append data/t
  run -1 grep -E 'liblzma|libbz2' opened
}
