# One job in the background, on the processor time that the tests leave while they wait. Sourced, not run.

spare_time_job='' spare_time_output=''

# start_in_spare_time COMMAND...
start_in_spare_time() {
  spare_time_output=$(mktemp)
  # Job control gives it a process group, so that it can be ended with all that it has started.
  set -m
  nice -n 19 "$@" </dev/null &>"$spare_time_output" &
  spare_time_job=$!
  set +m
}

# Waits for the job, prints what it has printed, and returns its exit status.
finish_spare_time_job() {
  [[ -n $spare_time_job ]] || return 0
  local status=0
  wait "$spare_time_job" || status=$?
  spare_time_job=''
  cat "$spare_time_output"
  rm "$spare_time_output"
  return "$status"
}

# For the trap on EXIT.
end_spare_time_job() {
  [[ -z $spare_time_job ]] || kill -- "-$spare_time_job" 2>/dev/null || true
  rm -f "$spare_time_output"
}
