"""The kinds of job that scripts/test runs: which tests each has, its command, and how to read its output."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Test:
    file: str  # Relative to the checkout.
    name: str


@dataclass(frozen=True)
class OutputFormat:
    """The lines by which a program reports a test. The group `name` in `failed` is the test's name."""

    passed: re.Pattern[str]
    failed: re.Pattern[str]
    skipped: re.Pattern[str]
    routine: re.Pattern[str]  # What a reader who looks for a failure can do without.


def lines(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern})$\n?", re.MULTILINE)


TAP = OutputFormat(
    passed=lines(r"ok \d+ (?!.* # skip).*"),
    failed=lines(r"not ok \d+ (?P<name>.*?)(?: in \d+ms)?"),
    skipped=lines(r"ok \d+ .* # skip.*"),
    routine=lines(r"ok \d+ .*|1\.\.\d+"),
)
# GoogleTest does not begin a new line if a test has left one open.
GOOGLETEST = OutputFormat(
    passed=lines(r".*\[       OK \] \S+ \(\d+ ms\)"),
    failed=lines(r".*\[  FAILED  \] (?P<name>[^ ,]+).* \(\d+ ms\)"),
    skipped=lines(r".*\[  SKIPPED \] \S+ \(\d+ ms\)|\[ DISABLED \] \S+"),
    routine=lines(r"\[ RUN      \] .*\n\[       OK \] .*|\[[-=]{10}\].*|Note: Google Test filter.*|"),
)
TORTURE = OutputFormat(
    passed=lines(r"\w+: after \d+ s, passed"),
    failed=lines(r"(?P<name>\w+): after \d+ s, failed.*"),
    skipped=lines(r"\w+: after \d+ s, skipped.*"),
    routine=lines(r"\d+ passed, \d+ failed, \d+ skipped"),
)


@dataclass(frozen=True)
class Job:
    """One process, with all that it starts. Without an output format it is one test, judged by its status."""

    title: str
    command: Sequence[str | Path]
    output_format: OutputFormat | None
    test_count: int  # It must report at least so many.
    estimated_seconds: int  # Only for the order of the jobs.
    environment: Mapping[str, str] = field(default_factory=dict)
    only_computes: bool = False  # Nothing in it depends on how soon it gets a processor.
    downloads: bool = False
    time_limit_factor: int = 1


Selector = Callable[[Test], bool]


def deal(tests: Sequence[Test], hands: int) -> list[Sequence[Test]]:
    """Neighbours tend to be equally slow, so each goes to another hand."""
    return [tests[first::hands] for first in range(min(hands, len(tests)))]


def list_googletests(program: Path) -> list[Test]:
    with tempfile.NamedTemporaryFile() as report:
        command = [str(program), "--gtest_list_tests", f"--gtest_output=json:{report.name}"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        suites = json.load(report)["testsuites"]
    return [
        Test(test["file"].removeprefix(f"{ROOT}/"), f"{suite['name']}.{test['name']}")
        for suite in suites
        for test in suite["testsuite"]
    ]


def googletest_jobs(
    suite: str,
    program: Path,
    selects: Selector,
    shard_count: int,
    environment: Mapping[str, str],
    seconds_each: int = 1,
) -> list[Job]:
    shards = deal([test for test in list_googletests(program) if selects(test)], shard_count)
    return [
        Job(
            f"{suite} {number}/{len(shards)}",
            [program, "--gtest_color=no", f"--gtest_filter={':'.join(test.name for test in shard)}"],
            GOOGLETEST,
            len(shard),
            estimated_seconds=len(shard) * seconds_each,
            environment=environment,
            only_computes=True,
        )
        for number, shard in enumerate(shards, start=1)
    ]


@dataclass(frozen=True)
class BatsFile:
    """The tests that a suite takes from one file."""

    suite: str
    path: Path
    tag_filter: str  # As for `bats --filter-tags`.
    environment: Mapping[str, str]

    def tags_of_tests(self) -> dict[Test, set[str]]:
        """Asking BATS would take a quarter of a second for each file, and it does not tell names."""
        found = {}
        tags: dict[str, set[str]] = {"file": set(), "test": set()}
        for line in self.path.read_text(encoding="utf-8").split("\n"):
            if match := re.match(r"\s*#\s*bats\s+(file|test)_tags=(.*)", line):
                tags[match[1]] = set(match[2].replace(",", " ").split())
            elif match := re.match(r"""\s*@test\s+['"]?(.*?)['"]?\s+\{(?!.*\s\{)""", line) or re.match(
                r"\s*(?:function\s+)?([^\s()]+)[\s()]*\{\s+#\s*@test\s*$", line
            ):
                found[Test(str(self.path.relative_to(ROOT)), match[1])] = tags["file"] | tags["test"]
                tags["test"] = set()
        return found

    def tests(self) -> list[Test]:
        terms = self.tag_filter.split(",")
        return [
            test
            for test, tags in self.tags_of_tests().items()
            if all((term.lstrip("!") in tags) != term.startswith("!") for term in terms)
        ]

    def jobs(self, tests: Sequence[Test], most: int) -> list[Job]:
        """Up to `most` jobs share the tests, unless each would repeat the file's setup or its downloads."""
        text = self.path.read_text(encoding="utf-8")
        downloads = any("downloads" in tags for tags in self.tags_of_tests().values())
        has_shared_setup = re.search(r"^(setup_file|load shared_peer)\b", text, re.MULTILINE)
        starts_java = re.search(r"^load (\S*/)?(cluster|kafka)$", text, re.MULTILINE)
        seconds_each = 12 if starts_java or self.suite == "interop" else 2
        parts = deal(tests, 1 if downloads or has_shared_setup else most)
        return [
            Job(
                f"{self.suite} {self.path.name}" + (f" {number}/{len(parts)}" if len(parts) > 1 else ""),
                self.command(part),
                TAP,
                len(part),
                estimated_seconds=len(part) * seconds_each + (40 if self.suite == "interop" else 0),
                environment=self.environment,
                downloads=downloads,
                time_limit_factor=3 if self.suite == "frameworks" else 1,
            )
            for number, part in enumerate(parts, start=1)
        ]

    def command(self, tests: Sequence[Test]) -> list[str | Path]:
        options = ["--tap", "--timing", "--print-output-on-failure", "--filter-tags", self.tag_filter]
        if len(tests) < len(self.tests()):
            names = (re.sub(r"[\[\\.^$*+?(){|]", r"\\\g<0>", test.name) for test in tests)
            options += ["--filter", f"^({'|'.join(names)})$"]
        return ["bats", *options, self.path]
