# Stops or kills a klog-append --atomic at a chosen step of its transaction: `load dead_writers`.

# halt_atomic STEP SIGNAL TOPIC: sends the signal to a writer of the lines x1 to x4. At the step "undecided", all its
# batches are synced, and it holds no partition's lock. At "decided", its decision to commit is written and not yet
# synced. It sets $halted to the process, and $halted_tracer to the child that exits as that does.
halt_atomic() {
  local directory=${3%/*} files=() call=fdatasync nth=2 file
  # A first transaction creates the files.
  [[ -e $directory/klog.transactions ]] || klog-append "$directory/warm-up" --atomic <<<a
  if [[ $1 == undecided ]]; then
    # Before it decides, a writer makes sure that this file is still in its place. It has opened it twice before.
    files=(-P "$directory/klog.transactions") call=statx nth=3
  else
    for file in "$directory"/__transaction_state-*/*.log; do files+=(-P "$file"); done
  fi
  seq -f 'x%g' 4 >halted.input
  rm -f halted.calls
  background strace -f -o halted.calls "${files[@]}" -e "trace=$call" -e "inject=$call:signal=$2:when=$nth" \
    klog-append "$3" --atomic halted.input 2>halted.messages
  halted_tracer=$!
  wait_until grep -qsE 'killed by|stopped by' halted.calls
  # shellcheck disable=SC2034
  read -r halted _ <halted.calls
  [[ $2 == STOP ]] || wait "$halted_tracer" || true
}

# markers PARTITION...: how many the partitions hold together.
markers() {
  klog-dump "$@" --json | jq -s 'map(select(.control == true)) | length'
}

# has_markers N PARTITION...
has_markers() {
  [[ $(markers "${@:2}") == "$1" ]]
}
