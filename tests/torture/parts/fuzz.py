"""The parsers under libFuzzer, ASan and UBSan."""

import re

from torture.trial import Failure, Skip

UNIT = "seconds on each target"
SHORT = 0  # Its build alone takes minutes.
SHARE = 2

TARGETS = ["batches", "files", "wire", "text"]


def run(trial):
    if not trial.may_build:
        raise Skip("it needs a build of its own")
    seconds = trial.count or max(1, round(trial.seconds / len(TARGETS)))
    report = trial.call("scripts/fuzz", "--seed", trial.seed, "--seconds", seconds)
    for target in TARGETS:
        counts = re.search(rf"^{target}: (\d+) executions, (\d+) CPU seconds", report, re.MULTILINE)
        if not counts:
            raise Failure(f"scripts/fuzz has said nothing of the target {target}")
        trial.tried[f"{target}: inputs"] += int(counts[1])
        trial.tried[f"{target}: CPU seconds"] += int(counts[2])
