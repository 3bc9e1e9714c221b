"""Commits an offset of the topic `kept` again and again, each for a new group, so that none hides a loss."""

from torture.trial import Failure

SCRIPT = """
while sleep "$3"; do
  group=$2-$((number += 1))
  if echo kept,0,0 | klog-group import "$1" "$group" --retry-for 1s >&2; then echo "$group"; fi
done
"""


def committer(target, prefix, pause):
    """A command that prints each group whose commit is acknowledged."""
    return ["sh", "-c", SCRIPT, "sh", target, prefix, pause]


def expect_commits(acknowledged, listed):
    if lost := set(acknowledged) - set(listed):
        raise Failure(f"the acknowledged commits of these groups are lost: {sorted(lost)}")
