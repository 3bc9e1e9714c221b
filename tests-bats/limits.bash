# For tests of the stated limits: 1 GiB of memory for each process, and a cap on time. Load it after `support`.
# Only `scripts/torture limits` runs those with the tag "heavy".

# shellcheck disable=SC2034 # BATS reads it.
BATS_TEST_TIMEOUT=900

setup() {
  enter_test
  ulimit -S -d $((1 << 20))
}

# tool_takes LIMIT STATUS PART FUNCTION: the function succeeds with LIMIT, and with one more is refused like this.
tool_takes() {
  "$4" "$1"
  assert_refused "$2" "$3" "$4" $(($1 + 1))
}

letters() {
  head -c "$1" /dev/zero | tr '\0' "${2-x}"
}
