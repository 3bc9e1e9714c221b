"""Turns measurements into rows with a verdict, and rows into a Markdown table."""

import math
import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.measure import Measurement

MIB = 1024 * 1024
HEADINGS = ["Work", "klog", "Against", "Result", "Target", "Met", "CPU", "Server CPU", "Peak memory"]


@dataclass(frozen=True)
class Row:
    """The chart shows those whose result begins "N times" and whose target is "at most N" or "at least N"."""

    work: str
    result: str
    target: str
    met: bool
    subject: Measurement | None = None
    baseline: Measurement | None = None
    figures: tuple[str, str] = ("", "")
    """What klog and its baseline have come to, where that is not a time."""


def figure(work: str, result: str, subject: Measurement | None = None) -> Row:
    """One that has no target."""
    return Row(work, result, "", True, subject)


def time_beside(work: str, subject: Measurement, baseline: Measurement) -> Row:
    return replace(time_at_most(math.inf, work, subject, baseline), target="")


def speed_beside(work: str, subject: Measurement, baseline: Measurement) -> Row:
    return replace(speed_at_least(0, work, subject, baseline), target="")


def server_cpu_at_most(times: float, work: str, subject: Measurement, baseline: Measurement) -> Row:
    ours, theirs = subject.server_cpu_seconds, baseline.server_cpu_seconds
    figures = format_seconds(ours), f"{baseline.name}: {format_seconds(theirs)}"
    return share_at_most(times, work, statistics.median(ours) / statistics.median(theirs), figures)


def share_at_most(times: float, work: str, ratio: float, figures: tuple[str, str]) -> Row:
    return Row(work, f"{ratio:.3f} times as much", f"at most {times:g}", ratio <= times, figures=figures)


def time_at_most(times: float, work: str, subject: Measurement, baseline: Measurement) -> Row:
    ratio = subject.median_seconds / baseline.median_seconds
    return Row(work, f"{ratio:.2f} times as long", f"at most {times:g}", ratio <= times, subject, baseline)


def speed_at_least(times: float, work: str, subject: Measurement, baseline: Measurement) -> Row:
    ratio = baseline.median_seconds / subject.median_seconds
    return Row(work, f"{ratio:.2f} times as fast", f"at least {times:g}", ratio >= times, subject, baseline)


def memory_under(limit_mib: int, work: str, *subjects: Measurement) -> Row:
    peak = max(subject.peak_rss_bytes for subject in subjects)
    return Row(work, format_bytes(peak), f"under {limit_mib} MiB", peak < limit_mib * MIB)


def format_bytes(count: int) -> str:
    return f"{count / MIB:.1f} MiB"


def format_seconds(samples: Sequence[float]) -> str:
    median = statistics.median(samples)
    scale, unit, digits = (1, "s", 2) if median >= 1 else (1000, "ms", 0 if median >= 0.1 else 2)
    middle, low, high = (f"{value * scale:.{digits}f}" for value in (median, min(samples), max(samples)))
    return f"{middle} {unit} ({low}-{high})"


def format_rate(found: Measurement) -> str:
    rate = found.records / found.median_seconds
    return f"{rate / 1e6:.2f}M/s" if rate >= 1e6 else f"{rate / 1e3:.1f}k/s"


def format_time(found: Measurement) -> str:
    return format_seconds(found.wall_seconds) + (f", {format_rate(found)}" if found.records else "")


def cells(row: Row) -> list[str]:
    subject, baseline = row.subject, row.baseline
    servers = [side.server_cpu_seconds for side in (subject, baseline) if side and side.server_cpu_seconds]
    return [
        row.work,
        format_time(subject) if subject else row.figures[0],
        f"{baseline.name}: {format_time(baseline)}" if baseline else row.figures[1],
        row.result,
        row.target,
        ("yes" if row.met else "**no**") if row.target else "",
        format_seconds(subject.cpu_seconds) if subject and any(subject.cpu_seconds) else "",
        " against ".join(f"{statistics.median(seconds):.2f} s" for seconds in servers),
        format_bytes(subject.peak_rss_bytes) if subject and subject.peak_rss_bytes else "",
    ]


def markdown_table(rows: Sequence[Row]) -> str:
    """Without the columns that no row fills."""
    columns = zip(HEADINGS, *map(cells, rows), strict=True)
    lines = zip(*([heading, "---", *column] for heading, *column in columns if any(column)), strict=True)
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1024 * MIB)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores ({model[1] if model else platform.machine()}), {memory_gib:.0f} GiB of memory"
