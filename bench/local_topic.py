"""Topics in a directory, for the benchmarks that need no server."""

import os
import subprocess
from pathlib import Path

from bench.workspace import remove

MEMORY_LIMIT_MIB = 32
"""For klog-append and klog-read, whatever the size of their input."""


def stored_topic(log_directory: Path, *arguments: str | Path) -> Path:
    """Gives klog-append these files and options, and returns the topic."""
    topic = log_directory / "lines"
    subprocess.run(["klog-append", topic, *arguments], check=True)
    # Write-back must not compete with the runs that follow.
    os.sync()
    return topic


def segments_of(topic: Path) -> list[Path]:
    return sorted(topic.parent.glob("*/*.log"))


def start_empty(directory: Path) -> None:
    """Commands that are compared write to the same one, so that neither meets the other's write-back."""
    remove(directory)
    directory.mkdir()
