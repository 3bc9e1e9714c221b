"""Tries to break each of klog's promises, and prints what it tried.

It first installs what it needs, and builds. Without --minutes and parts, it runs the short pass of cluster
and power. With --minutes it runs all parts; limits, teeth and threads take a fixed time, which comes on top.
The exit status is 1 if a part failed. A part that needs root or a kernel feature says so when it skips.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from torture.parts import load_parts
from torture.trial import ROOT, Failure, Skip, Trial

MAX_SEED = 1_000_000


class HelpFormatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage, actions, groups, prefix=None):
        super().add_usage(usage, actions, groups, prefix or "Usage: ")


def parse_arguments(parts):
    listed = [
        f"  {name:9} {part.__doc__.splitlines()[0]} Counts {part.UNIT}." for name, part in parts.items()
    ]
    parser = argparse.ArgumentParser(
        prog="scripts/torture",
        description=__doc__,
        epilog="parts:\n"
        + "\n".join(listed)
        + "\n\nexample:\n  scripts/torture --seed 7 power=200 cluster=500",
        formatter_class=HelpFormatter,
    )

    def part_and_count(text):
        name, has_count, count = text.partition("=")
        if name not in parts:
            raise argparse.ArgumentTypeError(f"unknown part '{name}'")
        if has_count and not (count.isdecimal() and int(count) > 0):
            raise argparse.ArgumentTypeError(f"'{count}' is not a count above 0")
        return name, int(count) if has_count else None

    parser.add_argument("parts", nargs="*", type=part_and_count, metavar="PART[=COUNT]", help="only these")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="chooses the faults; default: 1")
    parser.add_argument("--minutes", type=float, metavar="N", help="shared by the parts that have no count")
    parser.add_argument("--bin", type=Path, metavar="DIR", help="try the tools in DIR, and build nothing")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep a failure's evidence there; default: $TMPDIR"
    )
    arguments = parser.parse_intermixed_args()
    if arguments.minutes is not None and not arguments.minutes > 0:
        parser.error("--minutes must be above 0")
    if not 0 < arguments.seed <= MAX_SEED:
        parser.error(f"--seed must be from 1 to {MAX_SEED}")
    if arguments.keep:
        try:
            arguments.keep.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"cannot make the directory {arguments.keep}: {error.strerror}")
    if arguments.bin and not (arguments.bin / "klog-append").exists():
        parser.error(f"{arguments.bin} does not hold klog's tools")
    return arguments


def budgets(parts, asked, minutes):
    """Yields the name, count and seconds of each part that is to run."""
    asked = dict(asked) or {name: None for name, part in parts.items() if minutes or part.SHORT}
    shares = {name: parts[name].SHARE for name, count in asked.items() if count is None}
    for name, count in asked.items():
        if minutes and shares.get(name):
            yield name, None, minutes * 60 * shares[name] / sum(shares.values())
        else:
            yield name, count or parts[name].SHORT or 1, None


def prepare(may_build):
    commands = [[ROOT / "scripts/install-packages", "test", "torture"]]
    if may_build:
        commands.append([ROOT / "scripts/build", "-DKLOG_TESTS=ON"])
    for command in commands:
        if status := subprocess.call(command, stdout=sys.stderr):
            sys.exit(status)


def run_part(part, trial):
    """Prints what it tried, and returns "passed", "failed" or "skipped"."""
    outcome, remark = "passed", ""
    try:
        part.run(trial)
    except Skip as reason:
        outcome, remark = "skipped", f": {reason}"
    except Exception as error:
        what = str(error) if isinstance(error, Failure) else traceback.format_exc()
        outcome, remark = "failed", f" with seed {trial.seed}: {what}\nThe evidence is in {trial.work}"
    finally:
        if outcome != "failed":
            shutil.rmtree(trial.work, ignore_errors=True)
    print(f"{trial.name}: after {trial.elapsed():.0f} s, {outcome}{remark}")
    for what, count in sorted(trial.tried.items()):
        print(f"{count:12,} {what}")
    sys.stdout.flush()
    return outcome


def leave_in_order(number, _frame):
    """Unwinds, so that the parts end their processes and unmount. A second signal must not cut that short."""
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda *_: None)
    sys.exit(128 + number)


def main():
    parts = load_parts()
    arguments = parse_arguments(parts)
    may_build = arguments.bin is None
    prepare(may_build)
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, leave_in_order)
    tools = (arguments.bin or ROOT / "build/bin").resolve()
    outcomes = Counter()
    for name, count, seconds in budgets(parts, arguments.parts, arguments.minutes):
        work = Path(tempfile.mkdtemp(prefix=f"klog-torture-{name}-", dir=arguments.keep)).resolve()
        outcomes[
            run_part(parts[name], Trial(name, arguments.seed, count, seconds, tools, work, may_build))
        ] += 1
    print(f"{outcomes['passed']} passed, {outcomes['failed']} failed, {outcomes['skipped']} skipped")
    return 1 if outcomes["failed"] else 0


sys.exit(main())
