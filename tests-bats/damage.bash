# For tests that damage files.

# flip_byte FILE POSITION
flip_byte() {
  local value
  value=$(od --address-radix=n --format=u1 --skip-bytes="$2" --read-bytes=1 "$1")
  printf '%b' "\\x$(printf %02x $((value ^ 16)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# flip_text FILE TEXT: damages the first place where TEXT stands.
flip_text() {
  flip_byte "$1" "$(grep --text --byte-offset --only-matching --fixed-strings "$2" "$1" | head -n 1 | cut -d: -f1)"
}
