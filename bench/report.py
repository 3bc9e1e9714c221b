"""Turns measurements into rows with a verdict, and rows into a Markdown table."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Measurement

MIB = 1024 * 1024
HEADINGS = ["Work", "klog", "Against", "Result", "Target", "Met", "CPU", "Peak memory"]


@dataclass(frozen=True)
class Row:
    work: str
    result: str
    target: str
    met: bool
    subject: Measurement | None = None
    baseline: Measurement | None = None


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


def cells(row: Row) -> list[str]:
    subject, baseline = row.subject, row.baseline
    return [
        row.work,
        format_seconds(subject.wall_seconds) if subject else "",
        f"{baseline.name}: {format_seconds(baseline.wall_seconds)}" if baseline else "",
        row.result,
        row.target,
        "yes" if row.met else "**no**",
        format_seconds(subject.cpu_seconds) if subject and any(subject.cpu_seconds) else "",
        format_bytes(subject.peak_rss_bytes) if subject and subject.peak_rss_bytes else "",
    ]


def markdown_table(rows: Sequence[Row]) -> str:
    lines = [HEADINGS, ["---"] * len(HEADINGS), *map(cells, rows)]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1024 * MIB)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores ({model[1] if model else platform.machine()}), {memory_gib:.0f} GiB of memory"
