# What the tests of groups share: `load groups`, which includes the shared support.

source "$(dirname "${BASH_SOURCE[0]}")/support.bash"

# column_of FIELD [GROUP]: one field of `klog-group describe`, for each partition, on one line.
column_of() {
  klog-group describe "$PLACE" "${2:-g}" --json | jq -r ".$1" | paste -sd ' '
}

# column_is FIELD TEXT [GROUP]
column_is() {
  [[ $(column_of "$1" "${3-}" 2>/dev/null) == "$2" ]]
}

# shares_are TEXT: how many partitions each owner in the group g has, rising; and none is without one.
shares_are() {
  local owners
  owners=$(column_of member 2>/dev/null)
  [[ $owners != *null* && $(xargs -n 1 <<<"$owners" | sort | uniq -c | awk '{print $1}' | sort -n | xargs) == "$1" ]]
}

# has_members N
has_members() {
  [[ $(klog-group list "$PLACE" --json | jq .members) == "$1" ]]
}

# append_to_each FIRST LAST: spreads these numbers over the four partitions of data/t.
append_to_each() {
  local partition
  for partition in 0 1 2 3; do
    seq $(($1 + partition)) 4 "$2" | klog-append "data/t-$partition"
  done
}

# have_lines N FILE...: together, at least N.
have_lines() {
  (($(cat "${@:2}" | wc -l) >= $1))
}

# assert_read_once LAST FILE...: together they come to hold each number up to LAST once. Some clients commit a
# record before they print it.
assert_read_once() {
  wait_until have_lines "$@" || true
  assert_equal "$(sort -n "${@:2}")" "$(seq "$1")"
}
