#!/usr/bin/env bats
# `cmake --install` and the .deb, which is only unpacked.

load support

setup_file() {
  export PREFIX="$BATS_FILE_TMPDIR/my prefix"
  cmake --install "$KLOG_ROOT/build" --prefix "$PREFIX" >/dev/null
}

# assert_complete PREFIX [SUFFIX_OF_MAN_PAGES]
assert_complete() {
  local path name wanted=(include/klog/klog.h lib/sysusers.d/klog.conf share/doc/klog/{README.md,docs/install.md}
    lib/systemd/system/klog-{serve.service,replicate.service,mirror.service,maintain.service,maintain.timer})
  for path in "$KLOG_ROOT"/build/bin/*; do
    name=${path##*/}
    wanted+=("bin/$name" "share/bash-completion/completions/$name" "share/fish/vendor_completions.d/$name.fish")
  done
  for path in "$KLOG_ROOT"/man/*.scd; do
    name=$(basename "$path" .scd)
    wanted+=("share/man/man${name##*.}/$name${2-}")
  done
  for path in "${wanted[@]}"; do [[ -s $1/$path ]] || fail "$path is not installed"; done
  for name in libklog.so libklog.so.1 klog.pc klog-config.cmake _klog; do
    [[ $(find "$1" -name "$name") ]] || fail "$name is not installed"
  done
  [[ -x $1/share/doc/klog/examples/ship-log ]]
  assert_equal "$(seq 3 | "$1/bin/klog" append installed/t && "$1/bin/klog" read installed/t)" "$(seq 3)"
}

counts_words() {
  printf 'a:one two\nb:three\n' | klog-append data/lines -K :
  assert_equal "$("$@" data/lines data/counts)" '2 new lines'
  assert_equal "$("$@" data/lines data/counts)" '0 new lines'
  assert_equal "$(klog-read data/counts -K :)" $'a:2\nb:1'
  run -1 "$@" data/linse data/counts
  assert_output 'word-count: there is no topic linse in data; the nearest is lines'
}

# The installation's text files do not name it, so a copy that works stands for one that was moved.
copy_installation() {
  cp -a "$PREFIX" 'moved here'
  run -1 grep -rIF -e "$PREFIX" -e "$KLOG_ROOT/" --exclude='*.service' --exclude-dir=doc 'moved here'
}

@test "a prefix with a space gets everything" {
  assert_complete "$PREFIX"
}

@test "an outside project finds a moved installation with find_package" {
  copy_installation
  cmake -S "$PREFIX/share/doc/klog/examples/library" -B outside -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved here"
  cmake --build outside
  counts_words outside/word-count
}

@test "an outside project finds a moved installation with pkg-config" {
  copy_installation
  PKG_CONFIG_PATH=$(find "$PWD/moved here" -name pkgconfig)
  export PKG_CONFIG_PATH
  assert_equal "klog $(pkg-config --modversion klog)" "$(klog --version)"
  # xargs reads the backslash with which pkg-config guards the space.
  pkg-config --cflags --libs klog |
    xargs c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -o word-count "$KLOG_ROOT/examples/library/word_count.cpp"
  counts_words env LD_LIBRARY_PATH="$PKG_CONFIG_PATH/.." ./word-count
}

@test "the program in docs/library.md runs as printed" {
  # shellcheck disable=SC2016 # The backticks are Markdown's.
  sed -n '/^```cpp/,/^```/{/^```/!p}' "$KLOG_ROOT/docs/library.md" >app.cpp
  c++ app.cpp -I "$PREFIX/include" "$PREFIX"/lib*/libklog.so -Wl,-rpath,"$KLOG_ROOT/build/lib"
  assert_equal "$(./a.out)" '0 2 kg of apples'
}

@test "systemd accepts the units, and none runs as root" {
  local units=$PREFIX/lib/systemd/system
  run -0 systemd-analyze verify --man=no "$units"/*
  [[ $output != *klog* ]] || fail "$output"
  for service in "$units"/*.service; do
    grep -qx User=klog "$service"
    run ! grep -q '^PrivateNetwork' "$service" # On a node, retention and compaction ask other brokers too.
    grep -qF "\"$PREFIX/bin" "$service"
    systemd-analyze security --offline=yes --threshold=25 "$service" >/dev/null
  done
}

@test "klog-replicate tells systemd when it is at work" {
  klog-append data/t <<<a
  run -0 /usr/bin/python3 -c '
import os, socket, subprocess
systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
systemd.bind("notify")
subprocess.run(["klog-replicate", "data", "copy", "--once"], env=os.environ | {"NOTIFY_SOCKET": "notify"}, check=True)
print(systemd.recv(99, socket.MSG_DONTWAIT).decode())'
  assert_output READY=1
}

@test "the .deb holds everything, and depends on each library that is linked or loaded" {
  (umask 077 && cpack --config "$KLOG_ROOT/build/CPackConfig.cmake" -B packed -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd)
  local deb=(packed/klog_*.deb) depends library package
  dpkg-deb --raw-extract "${deb[0]}" root
  assert_complete root/usr .gz
  [[ -f root/usr/share/zsh/vendor-completions/_klog ]]
  assert_equal "$(ls root)" $'DEBIAN\nusr'
  assert_equal "$(dpkg-deb --contents "${deb[0]}" | cut -d ' ' -f 1,2 | LC_ALL=C sort -u | xargs -d '\n')" \
    '-rw-r--r-- root/root -rwxr-xr-x root/root drwxr-xr-x root/root lrwxrwxrwx root/root'
  grep -q '^ExecStart="/usr/bin/klog-serve" ' root/usr/lib/systemd/system/klog-serve.service
  grep -q '^libklog 1 klog ' root/DEBIAN/shlibs
  [[ -x root/DEBIAN/postinst && -f root/DEBIAN/triggers ]]

  depends=$(dpkg-deb --field "${deb[0]}" Depends)
  # OpenSSL's name is put together at run time.
  for library in libssl.so.3 $(grep -raohE 'lib[a-z0-9_+-]+\.so(\.[0-9]+)+' root/usr/{bin,lib} | sort -u); do
    [[ $library != libklog* ]] || continue
    package=$(dpkg-query --search "*/$(c++ -dumpmachine)/$library" | head -n 1 | cut -d : -f 1)
    assert_matches " $depends," " ${package//+/\\+}[ ,]"
  done
}
