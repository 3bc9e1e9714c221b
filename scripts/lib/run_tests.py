"""The part of scripts/test that follows the builds: it picks the tests, runs them, and reports."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from test_jobs import ROOT, TORTURE, BatsFile, Job, Test, googletest_jobs
from test_pool import Pool, Result

PROCESSORS = len(os.sched_getaffinity(0))
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

SANITIZE_ENVIRONMENT = {
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    # To note the whole stack of each allocation takes an eighth of the time. Finding leaks needs two frames.
    "ASAN_OPTIONS": f"malloc_context_size=2:{os.environ.get('ASAN_OPTIONS', '')}",
}
THREADS_ENVIRONMENT = {
    "KLOG_TEST_BIN": f"{ROOT}/build-threads/bin",
    "TSAN_OPTIONS": f"suppressions='{ROOT}/tests/thread_suppressions.txt' exitcode=0",
}
# The BATS tests that run under ThreadSanitizer, as filters.
THREADS_TESTS = [
    *(f"tests-bats/{name}.bats" for name in ("serve", "serve_groups", "urls")),
    "tests-bats/cluster.bats: a rolling restart",
    "when its coordinator is killed",
]


def matches(text: str, test: Test) -> bool:
    return text.casefold() in f"{test.file}: {test.name}".casefold()


def as_filter(word: str) -> str:
    """A path may be absolute, or relative to any directory."""
    path = Path(word).resolve()
    if "/" in word and os.path.exists(word) and path.is_relative_to(ROOT):
        return f"{path.relative_to(ROOT)}{'/' if path.is_dir() else ''}"
    return word


class Plan:
    """The jobs for those tests of some suites that match any of the filters, or for all without a filter."""

    def __init__(self, suites: Sequence[str], filters: Sequence[str], pool_size: int):
        self.filters = filters
        self.unmatched = set(filters)
        self.jobs: list[Job] = []
        self.bats_tests: list[tuple[BatsFile, list[Test]]] = []
        for suite in dict.fromkeys(suites):
            getattr(self, f"add_{suite}")()
        # As a rule a file is one job, since each start of BATS costs as much as several tests.
        jobs_for_each = max(pool_size // max(len(self.bats_tests), 1), 1)
        for file, tests in self.bats_tests:
            self.jobs += file.jobs(tests, jobs_for_each)

    def selects(self, test: Test) -> bool:
        matching = {text for text in self.filters if matches(text, test)}
        self.unmatched -= matching
        return bool(matching) or not self.filters

    def add_googletest(self, suite: str, build: str, environment: dict[str, str]) -> None:
        program = ROOT / build / "tests/klog-tests"
        self.jobs += googletest_jobs(suite, program, self.selects, 4 * PROCESSORS, environment)

    def add_simulation(self, suite: str, build: str, environment: dict[str, str]) -> None:
        program = ROOT / build / "tests/klog-simulation"
        self.jobs += googletest_jobs(
            f"{suite}-simulation", program, self.selects, 1, environment, seconds_each=60
        )

    def add_bats_files(
        self, suite: str, folder: str, tags: str, environment: dict[str, str], only: Sequence[str] = ("",)
    ) -> None:
        for path in sorted((ROOT / folder).glob("*.bats")):
            file = BatsFile(suite, path, tags, environment)
            offered = [test for test in file.tests() if any(matches(text, test) for text in only)]
            if tests := [test for test in offered if self.selects(test)]:
                self.bats_tests.append((file, tests))

    def add_unit(self) -> None:
        self.add_googletest("unit", "build", {})
        self.add_simulation("unit", "build", {})

    def add_sanitize(self) -> None:
        self.add_googletest("sanitize", "build-sanitize", SANITIZE_ENVIRONMENT)
        self.add_simulation("sanitize", "build-sanitize", SANITIZE_ENVIRONMENT)

    def add_bats(self) -> None:
        self.add_bats_files("bats", "tests-bats", "!heavy", {})
        for scheme in ("tcp", "kafka"):
            self.add_bats_files(f"bats-{scheme}", "tests-bats", "urls,!paths", {"KLOG_TEST_SCHEME": scheme})

    def add_interop(self) -> None:
        self.add_bats_files("interop", "tests-bats/interop", "!heavy", {})

    def add_frameworks(self) -> None:
        self.add_bats_files("frameworks", "tests-bats/frameworks", "!heavy", {})

    def add_threads(self) -> None:
        self.add_googletest("threads", "build-threads", THREADS_ENVIRONMENT)
        self.add_bats_files("threads", "tests-bats", "!heavy", THREADS_ENVIRONMENT, only=THREADS_TESTS)

    def add_torture(self) -> None:
        if self.selects(Test("tests/torture/", "the short pass")):
            # The evidence of a failure has to outlive the job's own directory.
            options = ["--bin", f"{ROOT}/build/bin", "--keep", tempfile.gettempdir()]
            self.jobs.append(Job("torture", ["scripts/torture", *options], TORTURE, 1, estimated_seconds=600))

    def add_lint(self) -> None:
        if self.selects(Test("scripts/lint", "the linters")):
            # With an empty cache, clang-tidy takes longer than all tests together.
            self.jobs.append(
                Job(
                    "lint",
                    ["scripts/lint"],
                    None,
                    1,
                    900,
                    only_computes=True,
                    downloads=True,
                    time_limit_factor=3,
                )
            )


def counts(results: Sequence[Result]) -> str:
    passed, failed = sum(one.passed for one in results), sum(one.failed for one in results)
    return f"{passed} passed, {failed} failed, {sum(len(one.skips) for one in results)} skipped"


def report(result: Result, progress: str) -> None:
    verdict = f"FAILED, {result.failed} of {result.failed + result.passed}" if result.failed else "ok"
    print(f"[{progress}] {result.job.title}: {verdict} ({result.seconds:.0f} s)")
    for line in result.skips:
        print(f"    {line}")
    if result.failed:
        print(f"{result.output.rstrip()}\n")
    sys.stdout.flush()


def summarize(results: Sequence[Result]) -> None:
    failures = sorted(f"  {result.job.title}: {failure}" for result in results for failure in result.failures)
    if failures:
        print("Failures:", *failures, sep="\n")
    print(counts(results))


def leave_in_order(number: int, _frame: object) -> None:
    """Unwinds, so that the pool ends its jobs. A second signal must not cut that short."""
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: None)
    sys.exit(128 + number)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", required=True)
    # Most tests wait more than they compute.
    parser.add_argument("--jobs", type=int, default=3 * PROCESSORS)
    parser.add_argument("--timeout", type=int, default=1200)
    parser.add_argument("filters", nargs="*", type=as_filter)
    arguments = parser.parse_args()
    for each in STOP_SIGNALS:
        signal.signal(each, leave_in_order)

    plan = Plan(arguments.suite, arguments.filters, arguments.jobs)
    for text in sorted(plan.unmatched):
        print(
            f"test: '{text}' matches no test of these suites: {', '.join(arguments.suite)}", file=sys.stderr
        )
    if plan.unmatched:
        return 2

    results: list[Result] = []
    with Pool(arguments.jobs, arguments.timeout) as pool:
        for result in pool.run(plan.jobs):
            results.append(result)
            report(result, f"{len(results)}/{len(plan.jobs)}")
    summarize(results)
    return 1 if any(result.failed for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
