"""Runs groups of benchmarks and prints their table. bench/run describes the options."""

import argparse
import importlib
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import groups
from bench.measure import WrongResultError
from bench.report import Row, describe_machine, markdown_table
from bench.workspace import Workspace

GROUPS = [module.name for module in pkgutil.iter_modules(groups.__path__)]
TARGET_MISSED = 4


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("groups", nargs="*", metavar="GROUP")
    arguments = parser.parse_args()
    if arguments.lines < 100 or arguments.runs < 1:
        parser.error("at least 100 lines and 1 run are needed")
    for name in set(arguments.groups).difference(GROUPS):
        parser.error(f"unknown group '{name}'; there are: {', '.join(GROUPS)}")
    return arguments


def run_group(name: str, arguments: argparse.Namespace) -> list[Row]:
    module = importlib.import_module(f"{groups.__name__}.{name}")
    rows = []
    # The default is not /tmp, which may be held in memory.
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.scratch or arguments.cache) as scratch:
        for row in module.run(Workspace(Path(scratch), arguments.cache, arguments.lines, arguments.runs)):
            print(f"{name}: {row.work}: {row.result}", file=sys.stderr)
            rows.append(row)
    return rows


def main() -> int:
    arguments = parse_arguments()
    try:
        arguments.cache.mkdir(parents=True, exist_ok=True)
        rows = [row for name in arguments.groups or GROUPS for row in run_group(name, arguments)]
    except (WrongResultError, subprocess.CalledProcessError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    print(f"{describe_machine()}. Times are medians, with the range of the runs.\n")
    print(markdown_table(rows))
    return 0 if all(row.met for row in rows) else TARGET_MISSED


if __name__ == "__main__":
    sys.exit(main())
