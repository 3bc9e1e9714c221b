# What every script needs to know about the project. Sourced, not run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Downloads and results that outlive a checkout.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/klog
# shellcheck disable=SC2034 # The scripts that source this file use them.
readonly root cache

say() {
  echo "${0##*/}: $*" >&2
}

die() {
  say "$@"
  exit 1
}

# Prints the comment at the top of the running script, and exits.
show_help() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit 0
}

usage_error() {
  say "$@"
  echo "Try '$0 --help'." >&2
  exit 2
}
