"""Samples what processes hold, and judges whether it grows."""

import csv
import os
import statistics
from collections import defaultdict
from pathlib import Path

# By how much the last third of a run may lie above the second: so many units, and such a share.
SLACK = {"KiB": (512, 0.05), "descriptors": (8, 0), "threads": (8, 0)}


def sample(pid):
    """Its memory is without the pages of files, which the kernel may drop at will."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {
        "KiB": sum(int(status[name].split()[0]) for name in ("RssAnon", "VmSwap")),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(status["Threads"]),
    }


class Gauges:
    def __init__(self, path):
        self.path = path
        self.series = defaultdict(list)

    def read(self, seconds, processes):
        with open(self.path, "a") as file:
            for process in processes:
                for unit, value in sample(process.popen.pid).items():
                    self.series[process.name, unit].append(value)
                    csv.writer(file).writerow([round(seconds), process.name, unit, value])

    def levels(self):
        """Yields name, unit, and the medians of the second and last third. The first is the warm-up."""
        for (name, unit), values in self.series.items():
            third = len(values) // 3
            yield name, unit, *map(statistics.median_low, (values[-2 * third : -third], values[-third:]))

    def growth(self):
        return [
            f"{name} grew from {before:,} to {after:,} {unit}"
            for name, unit, before, after in self.levels()
            if after > before + SLACK[unit][0] + before * SLACK[unit][1]
        ]

    def table(self):
        rows = defaultdict(list)
        for name, unit, before, after in self.levels():
            rows[name].append(f"{before:>6,} to {after:>6,} {unit}")
        return "\n".join(f"  {name:18}{''.join(cells)}" for name, cells in rows.items())
