"""Each operation on a file system in memory, cut or failing at each of its calls."""

import itertools

from torture.trial import Skip

UNIT = "seeds"
SHORT = 0  # The unit tests are its short pass.
SHARE = 1

COLUMNS = ["crash points", "crash points in a recovery", "failed calls", "runs"]


def run(trial):
    if not trial.may_build:
        raise Skip("it tries the library, which --bin does not give")
    for done in itertools.takewhile(trial.goes_on, itertools.count()):
        table = trial.call("scripts/crash-points", "--thorough", "--seed", trial.seed + done)
        totals = [line for line in table.splitlines() if line.startswith("total")][-1].split()[1:]
        trial.tried.update(dict(zip(COLUMNS, map(int, totals), strict=True)))
