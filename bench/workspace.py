"""What a group of benchmarks is given to work with."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.log_lines import log_file


@dataclass(frozen=True)
class Workspace:
    scratch: Path
    """An empty directory, removed when the group is done."""
    cache: Path
    lines: int
    runs: int

    def input(self, lines: int | None = None) -> Path:
        """A file of log lines, the same on every machine. Do not change it: later runs use it too."""
        return log_file(self.cache, lines or self.lines)


def remove(path: Path) -> None:
    """Removes a file or a directory tree, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
