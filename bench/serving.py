"""Runs klog-serve on free ports."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.measure import WrongResultError


@contextmanager
def serving(
    directory: Path, settings: Sequence[str] = (), wrapper: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Its process id, and its URLs by their schemes."""
    command = [*wrapper, "klog-serve", str(directory), *(f"--setting={setting}" for setting in settings)]
    command += ["--listen", "tcp://127.0.0.1:0", "--listen", "kafka://127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while ": serving " not in said:
                line = process.stderr.readline() if process.stderr else ""
                if not line:
                    raise WrongResultError(f"klog-serve did not start: {said}")
                said = line
            yield process.pid, {url[1]: url[0] for url in re.finditer(r"(\w+)://[\d.]+:\d+", said)}
        finally:
            process.terminate()
