#!/usr/bin/env bats
# --help, the man pages and completion tell the same story, for every tool that was built.

load support

tools() {
  ls "$KLOG_ROOT/build/bin"
}

page_of() {
  echo "$KLOG_ROOT/man/$1.1.scd"
}

# subcommands TOOL [SUBCOMMAND]
subcommands() {
  "$@" --help | sed -nE '1{/ COMMAND /!q}; /^Options:/q; s/^  ([a-z][a-z-]*)( .*)?$/\1/p'
}

# commands_below TOOL [SUBCOMMAND...]: each whole command, itself first, one a line.
commands_below() {
  local word
  echo "$*"
  [[ $1 == klog ]] || for word in $(subcommands "$@"); do commands_below "$@" "$word"; done
}

# spellings_in_help TOOL [SUBCOMMAND...]: a line for each option, such as -v|--verbose.
spellings_in_help() {
  "$@" --help | sed -nE '/^Options:/,/^$/s/^ {2,6}(-[^ ,]+(, -[^ ,]+)*).*/\1/p' | sed 's/, /|/g'
}

options_in_help() {
  spellings_in_help "$@" | tr '|' '\n' | sort -u
}

# Those that head an entry of the scdoc text on stdin.
options_in_page() {
  grep -E '^\*-' | grep -oE '\*-[[:alnum:]-]+' | tr -d '*' | sort -u
}

@test "the help, the completion and the man page of each command have the same options" {
  for tool in $(tools); do
    : >offered
    while read -ra words; do
      echo "${words[*]}"
      options_in_help "${words[@]}" >in_help
      assert_equal "$("$tool" --complete "${words[@]:1}" - | sort -u)" "$(<in_help)"
      cat in_help >>offered
    done < <(commands_below "$tool")
    assert_equal "$(options_in_page <"$(page_of "$tool")")" "$(sort -u offered)"
  done
}

@test "each subcommand is completed, and is in the man page" {
  assert_contains "$(subcommands klog-topic)" describe
  for tool in $(tools); do
    for subcommand in $(subcommands "$tool"); do
      "$tool" --complete '' | grep -qx -- "$subcommand" || fail "$tool does not complete $subcommand"
      grep -qE "^(## |\*)($tool\*? \*?)?$subcommand\b" "$(page_of "$tool")" || fail "man $tool lacks $subcommand"
    done
  done
}

@test "each tool has a version, refuses an unknown option in two lines, and has a whole man page" {
  for tool in $(tools); do
    assert_matches "$("$tool" --version)" "^$tool [0-9]+\.[0-9]+\.[0-9]+$"
    run -2 --separate-stderr "$tool" --no-such-option
    assert_output
    assert_matches "$stderr" "^$tool: [^"$'\n'"]+"$'\n'"Try '$tool --help' for more.$"
    for section in NAME SYNOPSIS DESCRIPTION 'EXIT STATUS' EXAMPLES 'SEE ALSO'; do
      grep -qx "# $section" "$(page_of "$tool")" || fail "man $tool lacks $section"
    done
  done
}

@test "klog lists every tool, and runs it" {
  assert_equal "$(klog)" "$(klog --help)"
  for tool in $(tools | grep -vx klog); do
    subcommands klog | grep -qx "${tool#klog-}" || fail "klog does not list $tool"
    assert_equal "$(klog "${tool#klog-}" --help)" "$("$tool" --help)"
    assert_equal "$(klog help "${tool#klog-}")" "$("$tool" --help)"
  done
  run -2 klog raed
  assert_contains "$output" "'raed' is not a command; use one of append, read"
  run -2 klog help raed
  assert_contains "$output" "'raed' is not a tool"
}

@test "each option of each tool is used by a test" {
  local spellings unused=() files
  for tool in $(tools); do
    # Tests often give their options through a function or an array, so the file is the closest that can be told.
    mapfile -t files < <(grep -rlE --include='*.bats' -- "$tool( |\$)" "$KLOG_ROOT/tests-bats")
    grep -hvE '^ *(#|@test)' "${files[@]}" >tests
    echo ' --help --version' >>tests # This file tries them on all tools.
    while read -r spellings; do
      grep -qE -- "[ ('\"]($spellings)([^[:alnum:]-]|\$)" tests || unused+=("$tool $spellings")
    done < <(commands_below "$tool" | while read -ra words; do spellings_in_help "${words[@]}"; done | sort -u)
  done
  assert_equal "$(printf '%s\n' "${unused[@]}")" ''
}

@test "each help fits 80 columns, and each argument that names a file, a target or a group completes one" {
  klog-append data/orders <<<a
  klog-read data/orders -g billing
  for tool in $(tools); do
    while read -ra words; do
      "${words[@]}" --help >text
      (($(wc -L <text) <= 80)) || fail "${words[*]} --help is too wide"
      while read -r option value; do
        [[ $value == GROUP ]] && expected=billing || expected=data/
        "$tool" --complete "${words[@]:1}" data "$option" '' | grep -qx "$expected" ||
          fail "${words[*]} does not complete $option $value"
      done < <(sed -nE 's/^ {2,6}(-., )?(--[a-z-]+) (FILE|DIR|PATH|TARGET|GROUP)( .*)?$/\2 \3/p' text)
      if grep -qE '^  (TARGET|DIR|SOURCE)\b' text; then
        "$tool" --complete "${words[@]:1}" '' | grep -qx data/ || fail "${words[*]} does not complete its target"
      fi
    done < <(commands_below "$tool")
  done
}
