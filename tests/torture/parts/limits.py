"""The stated limits that take gigabytes or minutes to reach, each at its value and one past it."""

from torture.trial import Failure

UNIT = "passes"
SHORT = 0
SHARE = 0


def run(trial):
    for _ in range(trial.count):
        report = trial.call(
            *["bats", "--tap", "--print-output-on-failure", "--filter-tags", "heavy"],
            *["tests-bats/limits_tools.bats", "tests-bats/limits_servers.bats"],
            env={"KLOG_TEST_BIN": trial.bin, "TMPDIR": trial.work},
        )
        passed = [line for line in report.splitlines() if line.startswith("ok ")]
        if not passed:
            raise Failure(f"no test has run:\n{report}")
        for line in passed:
            if "# skip" in line:
                trial.say(line)
            trial.tried["limits skipped" if "# skip" in line else "limits"] += 1
