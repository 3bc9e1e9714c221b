"""One run of one part: what it is given, and how it reports."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):  # noqa: N818
    """A promise was broken."""


class Skip(Exception):  # noqa: N818
    """This machine cannot run the part."""


@contextlib.contextmanager
def skipping(reason):
    """For the first use of a kernel's feature, and no more: a mistake in here would turn a test off."""
    try:
        yield
    except (Failure, OSError) as error:
        raise Skip(f"{reason}: {error}") from None


@dataclass
class Trial:
    name: str
    seed: int
    count: int | None  # Exactly one of count and seconds is set.
    seconds: float | None
    bin: Path
    work: Path  # Empty at first, and kept if the part fails.
    may_build: bool
    root: Path = ROOT
    tried: Counter = field(default_factory=Counter)
    began: float = field(default_factory=time.monotonic)

    def elapsed(self):
        return time.monotonic() - self.began

    def goes_on(self, done):
        """Every part does something, however little time it has."""
        if self.count is not None:
            return done < self.count
        return done == 0 or self.elapsed() < self.seconds

    def say(self, text):
        print(f"{self.name}: {text}", file=sys.stderr, flush=True)

    def call(self, *command, env=None):
        """Runs a command in the checkout, and returns all that it printed. It must exit with 0."""
        words = [str(word) for word in command]
        with subprocess.Popen(
            words,
            cwd=self.root,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                said, _ = process.communicate()
            except BaseException:
                os.killpg(process.pid, signal.SIGTERM)  # With all that it has started.
                raise
        with open(self.work / "commands.log", "a") as log:
            log.write(f"$ {' '.join(words)}\n{said}")
        if process.returncode != 0:
            tail = "\n".join(said.splitlines()[-40:])
            raise Failure(f"{' '.join(words)} exited with {process.returncode}:\n{tail}")
        return said
