"""Commits the end of `kept`'s first partition again and again, each for a new group, so none hides a loss."""

import json

from torture.trial import Failure

SCRIPT = """
while sleep "$3"; do
  group=$2-$((number += 1))
  if row=$(klog-group reset "$1/kept" "$group" -p 0 --to latest --json --retry-for 1s); then
    echo "$group $row"
  fi
done
"""


def committer(target, prefix, pause):
    """A command that prints a line for each commit that is acknowledged."""
    return ["sh", "-c", SCRIPT, "sh", target, prefix, pause]


def parse_commits(lines):
    """The offset of each group."""
    return {group: json.loads(row)["new"] for group, row in (line.split(" ", 1) for line in lines)}


def expect_groups(commits, listed):
    if lost := commits.keys() - set(listed):
        raise Failure(f"the acknowledged commits of these groups are lost: {sorted(lost)}")


def expect_offsets(commits, export):
    """`export` gives what `klog-group export` prints for a group."""
    for group, offset in commits.items():
        if (stored := export(group).strip()) != f"kept,0,{offset}":
            raise Failure(f"{group} has committed offset {offset}, and now has '{stored}'")
