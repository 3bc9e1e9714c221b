"""The server's tests under TSan."""

import re

from torture.trial import Skip

UNIT = "passes"
SHORT = 0
SHARE = 0


def run(trial):
    if not trial.may_build:
        raise Skip("it needs a build of its own")
    for _ in range(trial.count):
        report = trial.call("scripts/test", "--threads")
        trial.tried["tests"] += int(re.findall(r"^(\d+) passed, ", report, re.MULTILINE)[-1])
