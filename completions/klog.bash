# Completion of klog's tools in bash: source this file.

# Sets `words` to the command line before the cursor, without its quoting. COMP_WORDS will not do, as it is
# also split at = and :. Nothing is expanded, so nothing that was typed is run.
_klog_split_line() {
  local line=${COMP_LINE:0:COMP_POINT} quote='' started='' i letter
  words=('')
  for ((i = 0; i < ${#line}; i++)); do
    letter=${line:i:1}
    if [[ -z $quote && $letter == [[:space:]] ]]; then
      [[ -z $started ]] || words+=('')
      started=''
      continue
    fi
    started=yes
    if [[ $letter == "$quote" ]]; then
      quote=''
    elif [[ -z $quote && $letter == [\'\"] ]]; then
      quote=$letter
    else
      [[ $letter != \\ || $quote == \' ]] || letter=${line:(++i):1}
      words[-1]+=$letter
    fi
  done
}

_klog() {
  local words
  _klog_split_line
  mapfile -t COMPREPLY < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)

  # Bash replaces only $2, which begins after the last = or : of the word.
  local kept=${words[-1]%"${2//\\/}"}
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
  [[ ${COMPREPLY[0]-} != *[/=] ]] || compopt -o nospace
  # This has bash quote them, and list only the last part of a path.
  local IFS=''
  [[ ${COMPREPLY[*]} != *[^[:alnum:]._=-]* ]] || compopt -o filenames
}

complete -F _klog klog klog-{append,read,topic,dump,index,check,retain,compact,group,serve,replicate,mirror,cluster}
